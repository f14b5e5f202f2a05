/* ccsync-manual, which the build runs: writes the manual to a file, as Markdown if that is *.md. */
#include <stdio.h>
#include <stdlib.h>

#include "ccsync/base/text.h"
#include "cli/manual.h"

int main(int argc, char **argv)
{
	struct buf text = {0};

	if (argc != 2) {
		(void)fputs("usage: ccsync-manual FILE\n", stderr);
		return STATUS_USAGE;
	}
	manual_write(&text, text_ends_with(argv[1], ".md") ? &manual_markdown : &manual_roff,
		command_table);

	FILE *file = fopen(argv[1], "w");
	bool ok = file != NULL;

	if (ok) {
		ok = fwrite(text.data, 1, text.len, file) == text.len;
		ok = fclose(file) == 0 && ok;
	}
	if (!ok)
		perror(argv[1]);
	buf_free(&text);
	return ok ? STATUS_OK : STATUS_FAILED;
}

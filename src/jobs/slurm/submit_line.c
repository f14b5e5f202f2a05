/* Accounting has lost the line's quoting, so its words are split at spaces. */
#include "jobs/slurm/submit_line.h"

#include <string.h>

#include "ccsync/jobs/slurm/batch_script.h"
#include "ccsync/jobs/slurm/sbatch.h"

static struct strlist split(const char *line)
{
	struct strlist words = {0};

	for (size_t len = 0; *(line += strspn(line, " ")) != '\0'; line += len) {
		len = strcspn(line, " ");
		strlist_take(&words, xstrndup(line, len));
	}
	return words;
}

char *submit_line_script(const char *line)
{
	struct strlist words = split(line);
	struct sbatch_options options = {0};
	const size_t at = sbatch_parse(&options, &words, 1);
	char *script = at < words.count && words.items != NULL && options.wrap == NULL
		? xstrdup(words.items[at])
		: NULL;

	strlist_free(&words);
	return script;
}

void submit_line_streams(const char *line, struct buf *text, bool array, char **out, char **err)
{
	struct strlist words = split(line);
	struct sbatch_options options = {0};
	struct batch_script script;
	const char *output = NULL, *error = NULL;

	batch_script_parse(&script, buf_string(text), text->len);
	(void)sbatch_parse(&options, &script.directives, 0);
	(void)sbatch_parse(&options, &words, 1);
	sbatch_streams(&options, array, &output, &error);
	*out = xstrdup(output);
	*err = xstrdup(error);
	batch_script_free(&script);
	strlist_free(&words);
}

/* Cutting an input into parts, and putting one where a loader can read it. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "fuzz.h"

struct reader input_part(struct reader *input)
{
	const size_t mark = sizeof(PART_END) - 1;
	struct reader part = *input;
	const uint8_t *taken = NULL;

	for (size_t at = 0; at + mark <= input->left; at++) {
		if (input->next[at] == (uint8_t)PART_END[0] &&
			input->next[at + 1] == (uint8_t)PART_END[1]) {
			part.left = at;
			break;
		}
	}
	(void)reader_take(input, MIN_OF(part.left + mark, input->left), &taken);
	return part;
}

char *input_text(struct reader *input)
{
	const struct reader part = input_part(input);

	return xstrndup((const char *)part.next, part.left);
}

uint8_t input_byte(struct reader *input)
{
	uint8_t byte = 0;

	(void)reader_u8(input, &byte);
	return byte;
}

char *scratch_path(const char *name)
{
	struct error err;

	REQUIRE(file_make_parents(name, 0700, &err));
	return path_join(".", name);
}

/* It is cut to length afterwards, since ext4 flushes a file that was emptied and written again. */
char *scratch_write(const char *name, const char *first_line, struct reader bytes)
{
	char *path = scratch_path(name);
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	REQUIRE(fd >= 0 && fd_write(fd, first_line, strlen(first_line)) &&
		fd_write(fd, bytes.next, bytes.left) &&
		ftruncate(fd, (off_t)(strlen(first_line) + bytes.left)) == 0);
	fd_close(&fd);
	return path;
}

/* Finding and reading the helper that is installed with ccsync. */
#include "ccsync/remote/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/hash.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

enum { PROGRAM_BYTES_MAX = 256 << 20, ELF_MACHINE_AT = 18 };

static void list_places(struct strlist *places)
{
	const char *chosen = getenv("CCSYNC_HELPER");

	if (chosen != NULL && chosen[0] != '\0') {
		strlist_add(places, chosen);
		return;
	}

	char *self = platform_program_path(), *folder = path_parent(self != NULL ? self : "/");
	strlist_take(places, path_join(folder, "ccsync-helper"));
	strlist_take(places, path_join(folder, "../libexec/ccsync/ccsync-helper"));
	free(folder);
	free(self);
}

bool program_find(struct program *program)
{
	struct strlist places = {0};
	struct stat st = {0};

	list_places(&places);
	for (size_t i = 0; program->path == NULL && i < places.count; i++)
		if (stat(places.items[i], &st) == 0 && S_ISREG(st.st_mode))
			program->path = xstrdup(places.items[i]);
	program->tag = program->path == NULL
		? xstrdup("no helper")
		: xasprintf("helper %" PRIu64 " %" PRId64 " %" PRId64, (uint64_t)st.st_ino,
			  (int64_t)st.st_size, platform_mtime_ns(&st));
	strlist_free(&places);
	return program->path != NULL;
}

bool program_load(struct program *program, struct error *err)
{
	if (!file_read(&program->content, program->path, PROGRAM_BYTES_MAX, NULL, err))
		return false;
	program->name = xasprintf("ccsync-helper-%s",
		hash_hex(hash_of(program->content.data, program->content.len)).text);
	return true;
}

bool program_suits(const struct program *program, const char *system)
{
	static const struct {
		uint8_t number;
		const char *system;
	} machines[] = {{62, "Linux x86_64"}, {183, "Linux aarch64"}, {21, "Linux ppc64le"}};
	const struct buf *file = &program->content;

	if (file->len <= ELF_MACHINE_AT || memcmp(file->data, "\177ELF", 4) != 0)
		return true;
	for (size_t i = 0; i < COUNT_OF(machines); i++)
		if (file->data[ELF_MACHINE_AT] == machines[i].number)
			return strcmp(system, machines[i].system) == 0;
	return text_starts_with(system, "Linux ");
}

void program_free(struct program *program)
{
	free(program->path);
	free(program->tag);
	free(program->name);
	buf_free(&program->content);
}

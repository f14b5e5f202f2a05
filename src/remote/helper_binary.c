/* Finding and reading the helper that is installed with ccsync. */
#include "remote/helper_binary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/hash.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

enum { BINARY_BYTES_MAX = 256 << 20, ELF_MACHINE_AT = 18 };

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

bool helper_binary_find(struct helper_binary *binary)
{
	struct strlist places = {0};
	struct stat st = {0};

	list_places(&places);
	for (size_t i = 0; binary->path == NULL && i < places.count; i++)
		if (stat(places.items[i], &st) == 0 && S_ISREG(st.st_mode))
			binary->path = xstrdup(places.items[i]);
	binary->tag = binary->path == NULL
		? xstrdup("no helper")
		: xasprintf("helper %" PRIu64 " %" PRId64 " %" PRId64, (uint64_t)st.st_ino,
			  (int64_t)st.st_size, platform_mtime_ns(&st));
	strlist_free(&places);
	return binary->path != NULL;
}

bool helper_binary_load(struct helper_binary *binary, struct error *err)
{
	if (!file_read(&binary->content, binary->path, BINARY_BYTES_MAX, NULL, err))
		return false;
	binary->name = xasprintf("ccsync-helper-%s",
		hash_hex(hash_of(binary->content.data, binary->content.len)).text);
	return true;
}

bool helper_binary_suits(const struct helper_binary *binary, const char *system)
{
	static const struct {
		uint8_t number;
		const char *system;
	} machines[] = {{62, "Linux x86_64"}, {183, "Linux aarch64"}, {21, "Linux ppc64le"}};
	const struct buf *file = &binary->content;

	if (file->len <= ELF_MACHINE_AT || memcmp(file->data, "\177ELF", 4) != 0)
		return true;
	for (size_t i = 0; i < COUNT_OF(machines); i++)
		if (file->data[ELF_MACHINE_AT] == machines[i].number)
			return strcmp(system, machines[i].system) == 0;
	return text_starts_with(system, "Linux ");
}

void helper_binary_free(struct helper_binary *binary)
{
	free(binary->path);
	free(binary->tag);
	free(binary->name);
	buf_free(&binary->content);
}

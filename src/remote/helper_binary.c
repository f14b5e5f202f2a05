/* Finding and reading the helpers that are installed with ccsync. */
#include "remote/helper_binary.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/hash.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

enum { BINARY_BYTES_MAX = 256 << 20, ELF_MACHINE_AT = 18 };

/* Takes the path over. */
static void add_if_there(
	struct helper_binaries *binaries, char *path, const char *system, struct buf *tag)
{
	struct stat st;

	if (stat(path, &st) != 0 || !S_ISREG(st.st_mode)) {
		free(path);
		return;
	}
	*ARRAY_PUSH(binaries) = (struct helper_binary){.path = path, .system = system};
	buf_printf(tag, " %" PRIu64 " %" PRId64 " %" PRId64, (uint64_t)st.st_ino,
		(int64_t)st.st_size, platform_mtime_ns(&st));
}

static void add_installed(struct helper_binaries *binaries, struct buf *tag)
{
	static const char *const folders[] = {".", "../libexec/ccsync"};
	static const struct {
		const char *suffix, *system;
	} names[] = {{"-x86_64", "Linux x86_64"}, {"-aarch64", "Linux aarch64"}, {"", NULL}};
	char *self = platform_program_path(), *bin = path_parent(self != NULL ? self : "/");

	for (size_t f = 0; f < COUNT_OF(folders); f++)
		for (size_t n = 0; n < COUNT_OF(names); n++)
			add_if_there(binaries,
				xasprintf(
					"%s/%s/ccsync-helper%s", bin, folders[f], names[n].suffix),
				names[n].system, tag);
	free(bin);
	free(self);
}

bool helper_binaries_find(struct helper_binaries *binaries)
{
	const char *chosen = getenv("CCSYNC_HELPER");
	struct buf tag = {0};

	buf_add_text(&tag, "helper");
	if (chosen != NULL && chosen[0] != '\0')
		add_if_there(binaries, xstrdup(chosen), NULL, &tag);
	else
		add_installed(binaries, &tag);
	binaries->tag = buf_detach(&tag);
	return binaries->count > 0;
}

/* For a file whose name does not tell. */
static const char *system_of(const struct buf *file)
{
	static const struct {
		uint8_t number;
		const char *system;
	} machines[] = {{62, "Linux x86_64"}, {183, "Linux aarch64"}, {21, "Linux ppc64le"}};

	if (file->len <= ELF_MACHINE_AT || memcmp(file->data, "\177ELF", 4) != 0)
		return "*";
	for (size_t i = 0; i < COUNT_OF(machines); i++)
		if (file->data[ELF_MACHINE_AT] == machines[i].number)
			return machines[i].system;
	return "Linux *";
}

bool helper_binaries_load(struct helper_binaries *binaries, struct error *err)
{
	for (size_t i = 0; i < binaries->count; i++) {
		struct helper_binary *binary = &binaries->items[i];

		if (!file_read(&binary->content, binary->path, BINARY_BYTES_MAX, NULL, err))
			return false;
		if (binary->system == NULL)
			binary->system = system_of(&binary->content);
		binary->name = xasprintf("ccsync-helper-%s",
			hash_hex(hash_of(binary->content.data, binary->content.len)).text);
	}
	return true;
}

const struct helper_binary *helper_binaries_choose(
	const struct helper_binaries *binaries, const char *system)
{
	for (size_t i = 0; i < binaries->count; i++)
		if (fnmatch(binaries->items[i].system, system, 0) == 0)
			return &binaries->items[i];
	return NULL;
}

void helper_binaries_free(struct helper_binaries *binaries)
{
	for (size_t i = 0; i < binaries->count; i++) {
		free(binaries->items[i].path);
		free(binaries->items[i].name);
		buf_free(&binaries->items[i].content);
	}
	free(binaries->items);
	free(binaries->tag);
}

/* Most credentials are known by their names. A key is known by a likely name and its content. */
#include "ccsync/select/secrets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"

enum { KEY_BYTES_MAX = 64 * 1024 };

/* One that starts with a slash is made of whole names. This runs for every file of a scan. */
static bool has_ending(const char *path, const char *const *endings)
{
	const size_t len = strlen(path);

	for (; len > 0 && *endings != NULL; endings++) {
		const char *ending = *endings;
		const size_t n = strlen(ending);

		if (path[len - 1] == ending[n - 1] &&
			(n <= len ? memcmp(path + len - n, ending, n) == 0
				  : ending[0] == '/' && strcmp(path, ending + 1) == 0))
			return true;
	}
	return false;
}

static bool may_be_key(const char *path)
{
	static const char *const endings[] = {
		".pem", "key", "_rsa", "_dsa", "_ecdsa", "_ed25519", NULL};
	const char *name = path_name(path);

	return has_ending(name, endings) || strstr(path, ".ssh/") != NULL ||
		text_starts_with(name, "id_rsa") || text_starts_with(name, "id_e");
}

static bool holds_key(const char *root, const char *path)
{
	char *file = path_join(root, path);
	struct buf content = {0};
	struct error unreadable;
	struct stat st;
	bool found = false;

	if (lstat(file, &st) == 0 && S_ISREG(st.st_mode) &&
		file_read(&content, file, KEY_BYTES_MAX, NULL, &unreadable)) {
		char *rest = buf_string(&content);

		for (const char *line; !found && (line = text_next_line(&rest)) != NULL;)
			found = text_starts_with(line, "-----BEGIN ") &&
				strstr(line, "PRIVATE KEY") != NULL;
	}
	buf_free(&content);
	free(file);
	return found;
}

bool secrets_is_credential(const char *root, const char *path)
{
	static const char *const endings[] = {"/.netrc", "/_netrc", "/.git-credentials", "/.pgpass",
		"/.pypirc", "/kaggle.json", "/.aws/credentials", "/.docker/config.json",
		"/.kube/config", "/huggingface/token", "/id_rsa", "/id_dsa", "/id_ecdsa",
		"/id_ed25519", ".ppk", ".p12", ".pfx", NULL};

	return has_ending(path, endings) || (may_be_key(path) && holds_key(root, path));
}

bool secrets_is_private(const char *root, const char *path)
{
	static const char *const endings[] = {".env", "/.envrc", "/.Renviron", NULL};
	static const char *const samples[] = {".example", ".sample", ".template", NULL};

	return has_ending(path, endings) ||
		(text_starts_with(path_name(path), ".env.") && !has_ending(path, samples)) ||
		secrets_is_credential(root, path);
}

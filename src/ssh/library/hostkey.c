/* Looking up, judging and storing host keys. */
#include "ssh/library/hostkey.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "ccsync/base/base64.h"
#include "ccsync/base/fault.h"
#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "ccsync/os/process.h"

enum { LINE_BYTES_MAX = 64 * 1024 };

static const struct {
	const char *type, *algorithms;
} kinds[] = {
	{"ssh-ed25519", "ssh-ed25519"},
	{"ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256"},
	{"ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384"},
	{"ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521"},
	{"ssh-rsa", "rsa-sha2-512,rsa-sha2-256"},
};

/* ssh prints the files on one line, unquoted: a space ends one only if another path follows. */
static void add_files(const struct ssh_config *config, const char *key, struct strlist *files)
{
	if (!ssh_config_is_on(config, key))
		return;
	for (const char *start = ssh_config_get(config, key), *end = start;; end++) {
		if (*end != '\0' && (*end != ' ' || (end[1] != '/' && end[1] != '~')))
			continue;

		char *word = xstrndup(start, (size_t)(end - start));
		strlist_take(files, ssh_config_expand(config, word, true));
		free(word);
		if (*end == '\0')
			return;
		start = end + 1;
	}
}

static void read_entry(struct hostkey_known *known, struct strlist *keys, char *line)
{
	char *rest = NULL;
	const char *first = strtok_r(line, " \t", &rest);

	if (first == NULL || first[0] == '#')
		return;
	if (first[0] == '@')
		(void)strtok_r(NULL, " \t", &rest);

	const char *type = strtok_r(NULL, " \t", &rest), *data = strtok_r(NULL, " \t", &rest);
	if (type == NULL || data == NULL)
		return;
	if (strcmp(first, "@cert-authority") == 0)
		known->certified = true;
	else
		strlist_take(
			first[0] == '@' ? &known->revoked : keys, xasprintf("%s %s", type, data));
}

static bool search_file(struct hostkey_known *known, struct strlist *keys, const char *name,
	const char *file, struct error *err)
{
	const char *const argv[] = {"ssh-keygen", "-F", name, "-f", file, NULL};
	struct process_result result = {0};

	if (access(file, F_OK) != 0 || strcmp(file, "/dev/null") == 0)
		return true;

	bool ok = process_capture(&(struct process_spec){.argv = argv}, NULL, &result, err);
	if (ok && result.status > 1)
		ok = error_set(err, ERROR_CONNECT, "check the file's owner and mode",
			"cannot search %s: %s", file, text_trim(buf_string(&result.errors)));

	char *rest = buf_string(&result.out);
	for (char *line; (line = text_next_line(&rest)) != NULL;)
		read_entry(known, keys, line);
	if (known->file == NULL && known->keys.count > 0)
		known->file = xstrdup(file);
	process_result_free(&result);
	return ok;
}

bool hostkey_look_up(
	struct hostkey_known *known, const struct ssh_config *config, struct error *err)
{
	const bool aliased = ssh_config_is_on(config, "hostkeyalias");
	const char *host = ssh_config_get(config, aliased ? "hostkeyalias" : "hostname");
	const char *port = ssh_config_get(config, "port");
	const bool ported = !aliased && strcmp(port, "22") != 0;
	struct strlist files = {0};
	bool ok = true;

	known->name = ported ? xasprintf("[%s]:%s", host, port) : xstrdup(host);
	add_files(config, "userknownhostsfile", &files);
	add_files(config, "globalknownhostsfile", &files);
	for (size_t i = 0; ok && i < files.count; i++)
		ok = search_file(known, &known->keys, known->name, files.items[i], err);
	for (size_t i = 0; ok && ported && known->keys.count == 0 && i < files.count; i++)
		ok = search_file(known, &known->portless, host, files.items[i], err);
	strlist_free(&files);
	return ok;
}

void hostkey_free(struct hostkey_known *known)
{
	free(known->name);
	free(known->file);
	strlist_free(&known->keys);
	strlist_free(&known->revoked);
	strlist_free(&known->portless);
}

/* `key` may be a bare type. */
static bool has_type(const struct strlist *keys, const char *key)
{
	const size_t len = strcspn(key, " ");

	for (size_t i = 0; i < keys->count; i++)
		if (strncmp(keys->items[i], key, len) == 0 && keys->items[i][len] == ' ')
			return true;
	return false;
}

char *hostkey_preference(const struct hostkey_known *known, const struct ssh_config *config)
{
	const struct strlist *keys = known->keys.count > 0 ? &known->keys : &known->portless;
	struct buf wanted = {0};

	for (int is_known = 1; is_known >= 0; is_known--)
		for (size_t i = 0; i < COUNT_OF(kinds); i++)
			if (has_type(keys, kinds[i].type) == is_known)
				buf_printf(&wanted, "%s,", kinds[i].algorithms);

	char *allowed = ssh_config_filter(config, "hostkeyalgorithms", buf_string(&wanted));
	buf_free(&wanted);
	return allowed;
}

char *hostkey_text(struct reader blob)
{
	struct reader rest = blob, type;

	if (!reader_bytes(&rest, &type) || type.left > LINE_BYTES_MAX)
		return NULL;
	for (size_t i = 0; i < type.left; i++)
		if (type.next[i] <= ' ' || type.next[i] > '~')
			return NULL;

	char *data = base64_encode(blob.next, blob.left);
	char *text = xasprintf("%.*s %s", (int)type.left, (const char *)type.next, data);
	free(data);
	return text;
}

bool hostkey_is_of_other_type(const struct hostkey_known *known, const char *key)
{
	return known->keys.count > 0 && !has_type(&known->keys, key);
}

/* ssh-keygen hashes only whole files, so the line gets one of its own. */
static bool hash_line(struct buf *line, const char *socket, struct error *err)
{
	char *path = xasprintf("%s.host", socket), *old = xasprintf("%s.old", path);
	const char *const argv[] = {"ssh-keygen", "-H", "-f", path, NULL};
	struct process_result result = {0};
	bool ok = file_replace(path, line, FILE_WRITE_QUICK, err) &&
		process_capture(&(struct process_spec){.argv = argv}, NULL, &result, err);

	line->len = 0;
	ok = ok && file_read(line, path, LINE_BYTES_MAX, NULL, err);
	(void)unlink(path);
	(void)unlink(old);
	process_result_free(&result);
	free(old);
	free(path);
	return ok;
}

static bool append_line(const char *file, const struct buf *line, struct error *err)
{
	char last = '\n';
	int fd = file_make_parents(file, 0700, err)
		? open(file, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600)
		: -1;
	const off_t size = fd >= 0 ? lseek(fd, 0, SEEK_END) : 0;

	if (size > 0)
		(void)fd_read_at(fd, &last, 1, (uint64_t)size - 1);

	const bool ok = (fd >= 0 && (last == '\n' || fd_write(fd, "\n", 1)) &&
				fd_write(fd, line->data, line->len)) ||
		fault_errno_error(err, "add the host's key to", file);
	fd_close(&fd);
	return ok;
}

/* As with ssh, a key that cannot be stored still serves for this login. */
static void store(const struct transport_login *login, const char *name, const char *key)
{
	struct strlist files = {0};
	struct buf line = {0};
	struct error err;

	add_files(login->config, "userknownhostsfile", &files);
	buf_printf(&line, "%s %s\n", name, key);
	if (files.count > 0 &&
		((ssh_config_is_on(login->config, "hashknownhosts") &&
			 !hash_line(&line, login->socket, &err)) ||
			!append_line(files.items[0], &line, &err)))
		log_warning("%s", err.message);
	buf_free(&line);
	strlist_free(&files);
}

static bool is_confirmed(
	struct dialog *dialog, const char *name, const char *key, const char *fingerprint)
{
	char *question =
		xasprintf("The host %s is not known yet.\nIts %.*s key has the fingerprint "
			  "%s.\nCompare that with the one that the site publishes.\n"
			  "Trust it (yes/no/[fingerprint])? ",
			name, (int)strcspn(key, " "), key, fingerprint);
	struct buf answer = {0};
	const bool answered = dialog_ask(dialog, DIALOG_VISIBLE, question, &answer);
	const char *word = text_trim(buf_string(&answer));
	const bool confirmed =
		answered && (strcasecmp(word, "yes") == 0 || strcmp(word, fingerprint) == 0);

	buf_free(&answer);
	free(question);
	return confirmed;
}

bool hostkey_verify(const struct transport_login *login, const struct hostkey_known *known,
	const char *key, const char *fingerprint, struct error *err)
{
	const char *strictness = ssh_config_get(login->config, "stricthostkeychecking");

	if (strlist_has(&known->revoked, key))
		return error_set(err, ERROR_CONNECT, "tell the site's administrators",
			"the host key of %s is revoked (%s)", known->name, fingerprint);
	if (strlist_has(&known->keys, key) || strlist_has(&known->portless, key))
		return true;
	if (known->keys.count > 0) {
		(void)error_set(err, ERROR_CONNECT, NULL,
			"the host key of %s has changed, to %s; somebody may be posing as that "
			"host",
			known->name, fingerprint);
		return error_hint(err,
			"if the site has announced that key, run: ssh-keygen -R '%s' -f '%s'",
			known->name, known->file);
	}
	if (ssh_list_has("true,yes", strictness))
		return error_set(err, ERROR_CONNECT, "add the site's key to your known_hosts",
			"the host key of %s (%s) is not known, and StrictHostKeyChecking is on",
			known->name, fingerprint);
	if (strcmp(strictness, "ask") == 0 &&
		!is_confirmed(login->dialog, known->name, key, fingerprint))
		return error_set(err, ERROR_CONNECT, "answer yes if it is the site's key",
			"the host key of %s (%s) was not accepted", known->name, fingerprint);
	store(login, known->name, key);
	return true;
}

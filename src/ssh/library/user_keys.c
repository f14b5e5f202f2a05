/* Finding the keys that ssh would offer, and those among them that libssh2 cannot use. */
#include "ssh/library/user_keys.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccsync/base/base64.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "ssh/prompt.h"

#define KEY_HEADER "-----BEGIN OPENSSH PRIVATE KEY-----"
#define KEY_MAGIC "openssh-key-v1"

enum { KEY_BYTES_MAX = 1 << 20 };

static void note_unusable(struct user_keys *keys, const char *what, const char *where)
{
	if (keys->unusable == NULL)
		keys->unusable =
			xasprintf("libssh2 %s cannot use %s (%s)", libssh2_version(0), what, where);
}

static bool field_equals(struct reader field, const char *text)
{
	return field.left == strlen(text) && memcmp(field.next, text, field.left) == 0;
}

static bool check_type(struct user_keys *keys, const struct buf *public, const char *where)
{
	struct reader blob = reader_of(public), field = {0};
	char *type = reader_bytes(&blob, &field) ? xstrndup((const char *)field.next, field.left)
						 : xstrdup("");
	const char *problem = NULL;

	if (strstr(type, "-cert-") != NULL)
		problem = "a certificate";
	else if (text_starts_with(type, "sk-"))
		problem = "a FIDO key";
	else if (strcmp(type, "ssh-rsa") == 0)
		problem = library_session_is_modern() ? NULL : "an RSA key";
	else if (strcmp(type, "ssh-ed25519") != 0 && !text_starts_with(type, "ecdsa-sha2-"))
		problem = "this kind of key";
	if (problem != NULL)
		note_unusable(keys, problem, where);
	free(type);
	return problem == NULL;
}

static bool read_optional(struct buf *out, const char *path, const char *ending)
{
	char *whole = xasprintf("%s%s", path, ending);
	struct error ignored;
	const bool ok = file_read(out, whole, KEY_BYTES_MAX, NULL, &ignored);

	free(whole);
	return ok;
}

/* OpenSSH's format has the cipher's name and the public key in the clear. */
static bool parse_private(struct user_keys_entry *key, bool *readable)
{
	const char *text = buf_string(&key->private);
	struct reader cipher, derivation, salt, blob;
	struct buf raw = {0};
	const char *magic = NULL;
	uint32_t count = 0;

	if (text_starts_with(text, KEY_HEADER))
		base64_decode(&raw, text + strlen(KEY_HEADER));

	struct reader r = reader_of(&raw);
	const bool ok = reader_text(&r, &magic) && strcmp(magic, KEY_MAGIC) == 0 &&
		reader_bytes(&r, &cipher) && reader_bytes(&r, &derivation) &&
		reader_bytes(&r, &salt) && reader_u32(&r, &count) && reader_bytes(&r, &blob);
	if (ok) {
		buf_add(&key->public, blob.next, blob.left);
		key->encrypted = !field_equals(cipher, "none");
		*readable = !key->encrypted || field_equals(cipher, "aes256-ctr");
	}
	prompt_forget(&raw);
	return ok;
}

/* For a key in an older format, or one whose private half only the agent has. */
static void parse_public(struct user_keys_entry *key)
{
	struct buf line = {0};

	if (read_optional(&line, key->path, text_ends_with(key->path, ".pub") ? "" : ".pub")) {
		char *rest = NULL;
		const char *data = strtok_r(buf_string(&line), " \t", &rest) != NULL
			? strtok_r(NULL, " \t", &rest)
			: NULL;

		base64_decode(&key->public, data != NULL ? data : "");
	}
	buf_free(&line);
}

static void key_free(struct user_keys_entry *key)
{
	free(key->path);
	buf_free(&key->public);
	prompt_forget(&key->private);
}

static struct libssh2_agent_publickey *next_in_agent(
	const struct user_keys *keys, struct libssh2_agent_publickey *previous)
{
	struct libssh2_agent_publickey *next = NULL;

	return keys->agent != NULL && libssh2_agent_get_identity(keys->agent, &next, previous) == 0
		? next
		: NULL;
}

static bool is_same(const struct libssh2_agent_publickey *held, const struct buf *public)
{
	return public->len > 0 && held->blob_len == public->len &&
		memcmp(held->blob, public->data, public->len) == 0;
}

/* False if there is nothing to offer. */
static bool load_file(struct user_keys *keys, struct user_keys_entry *key)
{
	char *certificate = xasprintf("%s-cert.pub", key->path);
	const bool present = read_optional(&key->private, key->path, "");
	bool readable = false;
	struct stat st;

	if (access(certificate, F_OK) == 0)
		note_unusable(keys, "a certificate", certificate);
	free(certificate);
	if (!parse_private(key, &readable)) {
		parse_public(key);
		readable = key->public.len > 0 && strstr(buf_string(&key->private), "PRIVATE KEY");
		key->encrypted = strstr(buf_string(&key->private), "ENCRYPTED") != NULL;
	}
	while ((key->in_agent = next_in_agent(keys, key->in_agent)) != NULL)
		if (is_same(key->in_agent, &key->public))
			return check_type(keys, &key->public, key->path);
	if (!present)
		return false;
	if (!readable)
		note_unusable(keys, "a key in this format", key->path);
	else if (stat(key->path, &st) == 0 && st.st_uid == getuid() && (st.st_mode & 077) != 0)
		note_unusable(keys, "a key that others may read", key->path);
	else
		return check_type(keys, &key->public, key->path);
	return false;
}

static void open_agent(
	struct user_keys *keys, LIBSSH2_SESSION *ssh, const struct ssh_config *config)
{
	const char *setting = ssh_config_get(config, "identityagent");
	const char *path = setting;

	if (setting[0] == '\0' || strcmp(setting, "SSH_AUTH_SOCK") == 0)
		path = getenv("SSH_AUTH_SOCK");
	else if (setting[0] == '$' && setting[1] != '{')
		path = getenv(setting + 1);
	if (path == NULL || path[0] == '\0' || strcmp(setting, "none") == 0)
		return;

	char *expanded = path == setting ? ssh_config_expand(config, path, true) : xstrdup(path);
	keys->agent = xcheck(libssh2_agent_init(ssh));
	libssh2_agent_set_identity_path(keys->agent, expanded);
	if (libssh2_agent_connect(keys->agent) == 0)
		(void)libssh2_agent_list_identities(keys->agent);
	free(expanded);
}

static void add_agent_keys(struct user_keys *keys)
{
	for (struct libssh2_agent_publickey *held = NULL;
		(held = next_in_agent(keys, held)) != NULL;) {
		struct user_keys_entry key = {.in_agent = held};
		bool listed = false;

		for (size_t i = 0; i < keys->count; i++)
			listed = listed || keys->items[i].in_agent == held;
		buf_add(&key.public, held->blob, held->blob_len);
		if (!listed && check_type(keys, &key.public, "in the agent"))
			*ARRAY_PUSH(keys) = key;
		else
			key_free(&key);
	}
}

/* The configured keys that the agent has, the agent's others, and then the rest of the files. */
void user_keys_gather(struct user_keys *keys, LIBSSH2_SESSION *ssh, const struct ssh_config *config)
{
	struct user_keys later = {0};
	struct strlist paths = {0};

	if (!ssh_config_is_on(config, "pubkeyauthentication"))
		return;
	open_agent(keys, ssh, config);
	ssh_config_paths(config, "identityfile", &paths);
	for (size_t i = 0; i < paths.count; i++) {
		struct user_keys_entry key = {.path = xstrdup(paths.items[i])};

		if (strstr(key.path, "%C") != NULL || key.path[0] == '~')
			note_unusable(keys, "a path in this form", key.path);
		if (!load_file(keys, &key))
			key_free(&key);
		else if (key.in_agent != NULL)
			*ARRAY_PUSH(keys) = key;
		else
			*ARRAY_PUSH(&later) = key;
	}
	if (!ssh_config_is_on(config, "identitiesonly"))
		add_agent_keys(keys);
	for (size_t i = 0; i < later.count; i++)
		*ARRAY_PUSH(keys) = later.items[i];
	free(later.items);
	strlist_free(&paths);
}

void user_keys_free(struct user_keys *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		key_free(&keys->items[i]);
	if (keys->agent != NULL)
		libssh2_agent_free(keys->agent);
	free(keys->items);
	free(keys->unusable);
	*keys = (struct user_keys){0};
}

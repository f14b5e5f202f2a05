/* Running `ssh -G`, and reading what it prints. */
#include "ccsync/ssh/config.h"

#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/text.h"
#include "ccsync/os/process.h"

#define READING "debug1: Reading configuration data "

enum { HOST_BYTES_MAX = 1000 };

void ssh_options_free(struct ssh_options *options)
{
	free(options->host);
	free(options->label);
	free(options->config);
	strlist_free(&options->args);
	*options = (struct ssh_options){0};
}

void ssh_config_arguments(const struct ssh_options *options, struct strlist *argv)
{
	if (options->config != NULL) {
		strlist_add(argv, "-F");
		strlist_add(argv, options->config);
	}
	for (size_t i = 0; i < options->args.count; i++)
		strlist_add(argv, options->args.items[i]);
	strlist_add(argv, "--");
	strlist_add(argv, options->host);
}

void ssh_config_parse(struct ssh_config *config, const char *text)
{
	char *copy = xstrdup(text), *rest = copy;

	for (const char *line; (line = text_next_line(&rest)) != NULL;)
		strlist_add(&config->lines, line);
	free(copy);
}

/* Sorts what ssh said into the files that it read and its first complaint. */
static const char *read_stderr(struct ssh_config *config, char *rest)
{
	const char *complaint = NULL;

	for (const char *line; (line = text_next_line(&rest)) != NULL;) {
		if (text_starts_with(line, READING))
			strlist_add(&config->files, line + strlen(READING));
		else if (complaint == NULL && !text_starts_with(line, "debug") &&
			!text_starts_with(line, "OpenSSH_"))
			complaint = line;
	}
	return complaint != NULL ? complaint : "ssh -G failed";
}

static bool check_host(const char *host, struct error *err)
{
	bool plain = host[0] != '\0' && host[0] != '-' && strlen(host) <= HOST_BYTES_MAX &&
		strstr(host, "@-") == NULL && !text_ends_with(host, "@") && host[0] != '@';

	/* A ProxyCommand hands the name to a shell. */
	for (const char *c = host; plain && *c != '\0'; c++)
		plain = isalnum((unsigned char)*c) || strchr("@.-_:%+/[]=~", *c) != NULL ||
			(unsigned char)*c >= 0x80;
	return plain ||
		error_set(err, ERROR_USAGE, "give an ssh alias or a host name, as [USER@]HOST",
			"'%.100s' is not a host", host);
}

bool ssh_config_load(
	struct ssh_config *config, const struct ssh_options *options, struct error *err)
{
	struct strlist argv = {0};
	struct process_result result = {0};

	if (!check_host(options->host, err))
		return false;
	strlist_add(&argv, "ssh");
	strlist_add(&argv, "-GTv");
	ssh_config_arguments(options, &argv);

	const struct process_spec spec = {.argv = (const char *const *)argv.items};
	bool ok = process_capture(&spec, NULL, &result, err) ||
		error_set(err, ERROR_CONNECT, "install OpenSSH's client (openssh-client)", "%s",
			err->message);
	if (ok) {
		const char *complaint = read_stderr(config, buf_string(&result.errors));

		ssh_config_parse(config, buf_string(&result.out));
		if (result.status != 0 || ssh_config_get(config, "hostname")[0] == '\0')
			ok = error_set(err, ERROR_USAGE, "correct the host or the ssh settings",
				"cannot read the ssh settings for %s: %s", options->host,
				complaint);
	}
	process_result_free(&result);
	strlist_free(&argv);
	return ok;
}

void ssh_config_free(struct ssh_config *config)
{
	strlist_free(&config->lines);
	strlist_free(&config->files);
}

static const char *value_of(const char *line, const char *key)
{
	return text_starts_with(line, key) && line[strlen(key)] == ' ' ? line + strlen(key) + 1
								       : NULL;
}

const char *ssh_config_get(const struct ssh_config *config, const char *key)
{
	for (size_t i = 0; i < config->lines.count; i++) {
		const char *value = value_of(config->lines.items[i], key);

		if (value != NULL)
			return value;
	}
	return "";
}

bool ssh_config_is_on(const struct ssh_config *config, const char *key)
{
	const char *value = ssh_config_get(config, key);

	return value[0] != '\0' && !ssh_list_has("no,false,none", value);
}

bool ssh_config_has_proxy(const struct ssh_config *config)
{
	return ssh_config_is_on(config, "proxycommand") || ssh_config_is_on(config, "proxyjump");
}

void ssh_config_paths(const struct ssh_config *config, const char *key, struct strlist *paths)
{
	for (size_t i = 0; i < config->lines.count; i++) {
		const char *value = value_of(config->lines.items[i], key);

		if (value != NULL && strcmp(value, "none") != 0)
			strlist_take(paths, ssh_config_expand(config, value, true));
	}
}

static char *account_field(bool name)
{
	char room[4096];
	struct passwd entry, *found = NULL;

	if (getpwuid_r(getuid(), &entry, room, sizeof(room), &found) != 0 || found == NULL)
		return xstrdup("");
	return xstrdup(name ? found->pw_name : found->pw_dir);
}

char *ssh_home(void)
{
	return account_field(false);
}

static char *token_value(const struct ssh_config *config, char token)
{
	char machine[256] = "";

	switch (token) {
	case 'h':
		return xstrdup(ssh_config_get(config, "hostname"));
	case 'n':
		return xstrdup(ssh_config_get(config, "host"));
	case 'k':
		return xstrdup(ssh_config_get(config,
			ssh_config_is_on(config, "hostkeyalias") ? "hostkeyalias" : "host"));
	case 'p':
		return xstrdup(ssh_config_get(config, "port"));
	case 'r':
		return xstrdup(ssh_config_get(config, "user"));
	case 'd':
	case 'u':
		return account_field(token == 'u');
	case 'i':
		return xasprintf("%u", (unsigned)getuid());
	case 'l':
	case 'L':
		(void)gethostname(machine, sizeof(machine) - 1);
		return xstrndup(machine, strcspn(machine, token == 'L' ? "." : ""));
	default:
		return token == '%' ? xstrdup("%") : xasprintf("%%%c", token);
	}
}

/* What the start of `*text` stands for; moves past it. */
static char *expand_next(const struct ssh_config *config, const char **text, bool is_path)
{
	const char *at = *text, *end = strchr(at, '}');

	if (at[0] == '%' && at[1] != '\0') {
		*text += 2;
		return token_value(config, at[1]);
	}
	if (is_path && text_starts_with(at, "${") && end != NULL) {
		char *name = xstrndup(at + 2, (size_t)(end - at - 2));
		const char *value = getenv(name);

		free(name);
		*text = end + 1;
		return xstrdup(value != NULL ? value : "");
	}
	*text += 1;
	return xstrndup(at, 1);
}

char *ssh_config_expand(const struct ssh_config *config, const char *text, bool is_path)
{
	struct strlist parts = {0};

	if (is_path && text_starts_with(text, "~/")) {
		strlist_take(&parts, ssh_home());
		text++;
	}
	while (*text != '\0')
		strlist_take(&parts, expand_next(config, &text, is_path));

	char *whole = strlist_join(&parts, "");
	strlist_free(&parts);
	return whole;
}

bool ssh_list_has(const char *list, const char *name)
{
	for (size_t len = 0; *list != '\0'; list += len + (list[len] == ',')) {
		len = strcspn(list, ",");
		if (len == strlen(name) && strncmp(list, name, len) == 0)
			return true;
	}
	return false;
}

char *ssh_config_filter(const struct ssh_config *config, const char *key, const char *wanted)
{
	char *names = xstrdup(wanted), *rest = names;
	struct buf kept = {0};

	for (const char *name; (name = strsep(&rest, ",")) != NULL;)
		if (ssh_list_has(ssh_config_get(config, key), name))
			buf_printf(&kept, "%s%s", kept.len > 0 ? "," : "", name);
	free(names);
	return buf_detach(&kept);
}

struct hash ssh_config_identity(const struct ssh_config *config, enum ssh_transport transport)
{
	static const char *const keys[] = {"user", "hostname", "port", "proxyjump"};
	struct strlist parts = {0};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		strlist_add(&parts, ssh_config_get(config, keys[i]));
	strlist_take(
		&parts, ssh_config_expand(config, ssh_config_get(config, "proxycommand"), false));
	strlist_take(&parts, xasprintf("%d", (int)transport));
	/* One account can have several keys that each may do something else. */
	if (ssh_config_is_on(config, "identitiesonly"))
		ssh_config_paths(config, "identityfile", &parts);

	char *text = strlist_join(&parts, "\n");
	const struct hash identity = hash_of(text, strlen(text));
	free(text);
	strlist_free(&parts);
	return identity;
}

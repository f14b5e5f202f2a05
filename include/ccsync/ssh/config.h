/* The user's ssh settings for one host, as `ssh -G` resolves them. */
#pragma once

#include "ccsync/base/hash.h"
#include "ccsync/ssh/ssh.h"

struct ssh_config {
	struct strlist lines; /* "key value" */
	struct strlist files; /* that ssh read; empty after ssh_config_parse */
};

bool ssh_config_load(
	struct ssh_config *config, const struct ssh_options *options, struct error *err);
void ssh_config_parse(struct ssh_config *config, const char *text);
void ssh_config_free(struct ssh_config *config);

/* Adds the options' -F and arguments, "--" and the host to a command line for ssh. */
void ssh_config_arguments(const struct ssh_options *options, struct strlist *argv);

/* The key's first value, or "". */
const char *ssh_config_get(const struct ssh_config *config, const char *key);
/* True unless the value is missing, "no", "false" or "none". */
bool ssh_config_is_on(const struct ssh_config *config, const char *key);
bool ssh_config_has_proxy(const struct ssh_config *config);
/* Adds each of the key's values, expanded. */
void ssh_config_paths(const struct ssh_config *config, const char *key, struct strlist *paths);
/* Replaces a leading ~, the % tokens and, in a path, ${VARIABLE}. The caller frees it. */
char *ssh_config_expand(const struct ssh_config *config, const char *text, bool is_path);
/* Those of the comma-separated `wanted` that the key's list has, in order. The caller frees it. */
char *ssh_config_filter(const struct ssh_config *config, const char *key, const char *wanted);
bool ssh_list_has(const char *list, const char *name);
/* The home folder that ssh uses, which is the account's and not $HOME. The caller frees it. */
char *ssh_home(void);

/* Equal for settings that lead to the same account by the same way. */
struct hash ssh_config_identity(const struct ssh_config *config, enum ssh_transport transport);

/*
 * A digest of all that `ssh -G` goes by, found without running it, and the files among that.
 * False if the result may change while they do not, as with `Match exec`.
 */
bool ssh_config_digest(
	const struct ssh_options *options, struct hash *digest, struct strlist *files);

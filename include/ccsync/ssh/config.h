/* Our options for one host, and the user's ssh settings for it as `ssh -G` resolves them. */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"
#include "ccsync/base/hash.h"
#include "ccsync/base/strlist.h"

enum ssh_transport { SSH_TRANSPORT_AUTO, SSH_TRANSPORT_LIBRARY, SSH_TRANSPORT_SYSTEM };
/* remote.h explains them. */
enum ssh_login {
	SSH_LOGIN_ASK,
	SSH_LOGIN_SILENT,
	SSH_LOGIN_AGAIN,
	SSH_LOGIN_KEPT,
	SSH_LOGIN_NEVER,
};

/* Owns its strings. */
struct ssh_options {
	char *host;          /* [USER@]HOST */
	char *label;         /* for messages */
	char *config;        /* as ssh -F, or NULL */
	struct strlist args; /* more options for ssh */
	enum ssh_transport transport;
	enum ssh_login login;
	bool own_thread;       /* it counts as a process of its own in ssh_channel_open */
	uint32_t idle_seconds; /* 0: leave it as it is */
};

void ssh_options_free(struct ssh_options *options);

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

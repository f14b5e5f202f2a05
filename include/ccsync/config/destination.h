/* A host and a folder on it, with the settings for reaching them. It owns all of its strings. */
#pragma once

#include "ccsync/remote/remote.h"

struct inifile_item;
struct site;

/* One [remote NAME] of the settings, with the general settings folded in. */
struct destination {
	char *name;
	char *path;    /* absolute, or relative to the home folder; "" outside a project */
	char *site;    /* the profile that the settings pick, or NULL to go by the host */
	unsigned port; /* as set by hand, and so also among `ssh.ssh_args`; or 0 */
	bool skip_space_check;
	bool run_pushes;
	bool no_auto_fetch;
	bool snapshot;            /* each job gets one */
	const char *snapshot_dir; /* starts with /, ~/ or a variable; or NULL */
	const char *sbatch;     /* default options for sbatch, not yet split into words; or NULL */
	const char *prelude;    /* shell commands that run before a submitted command; or NULL */
	struct strlist results; /* paths and globs, relative to the project */
	const char *build;      /* shell commands that run before each submission; or NULL */
	struct remote_options ssh;
	struct strlist texts; /* what `ssh` points to */
};

void destination_init(struct destination *destination, const char *name);
/* Checks one line of the settings, and lets it take effect. */
bool destination_apply(
	struct destination *destination, const struct inifile_item *item, struct error *err);
void destination_set_host(struct destination *destination, const char *host);
void destination_set_site(struct destination *destination, const char *site);

/*
 * Where the host is a site's short name and no ssh alias, puts the site's login host in its place.
 * Also supplies a site's unusual port, unless the settings or ssh's configuration give one.
 */
bool destination_complete(struct destination *destination, struct error *err);

/* Loads the profile that the settings pick, or else that of the host or of what it resolves to. */
bool destination_site(const struct destination *destination, struct site *site, struct error *err);

/* "host:path", which tells the record what it was made for. The caller frees it. */
char *destination_address(const struct destination *destination);
/* Names the account: equal for destinations that reach the same one in the same way. */
struct hash destination_account(const struct destination *destination);
/* True if the two are one folder of one account, under whatever names. */
bool destination_is_same_folder(const struct destination *a, const struct destination *b);
void destination_free(struct destination *destination);

/* What each key of the settings means. */
#include "ccsync/config/destination.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/braces.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/config/names.h"
#include "ccsync/config/site.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/userdirs.h"

enum { SSH_PORT = 22, IDLE_MAX = 30 * SECONDS_PER_DAY };

enum key {
	KEY_HOST,
	KEY_PATH,
	KEY_PORT,
	KEY_SITE,
	KEY_TRANSPORT,
	KEY_HELPER,
	KEY_SSH_CONFIG,
	KEY_IDLE,
	KEY_CHECK_SPACE,
	KEY_SBATCH,
	KEY_PRELUDE,
	KEY_RESULTS,
	KEY_AUTO_FETCH,
	KEY_SNAPSHOT,
	KEY_SNAPSHOT_DIR,
	KEY_BUILD,
	KEY_RUN_PUSHES,
	KEY_DEFAULT_REMOTE,
};

static const char *const keys[] = {
	[KEY_HOST] = "host",
	[KEY_PATH] = "path",
	[KEY_PORT] = "port",
	[KEY_SITE] = "site",
	[KEY_TRANSPORT] = "transport",
	[KEY_HELPER] = "helper",
	[KEY_SSH_CONFIG] = "ssh_config",
	[KEY_IDLE] = "idle",
	[KEY_CHECK_SPACE] = "check_space",
	[KEY_SBATCH] = "sbatch",
	[KEY_PRELUDE] = "prelude",
	[KEY_RESULTS] = "results",
	[KEY_AUTO_FETCH] = "auto_fetch",
	[KEY_SNAPSHOT] = "snapshot",
	[KEY_SNAPSHOT_DIR] = "snapshot_dir",
	[KEY_BUILD] = "build",
	[KEY_RUN_PUSHES] = "run_pushes",
	[KEY_DEFAULT_REMOTE] = "default_remote",
};

void destination_init(struct destination *destination, const char *name)
{
	*destination = (struct destination){.name = xstrdup(name), .path = xstrdup("")};
	destination->ssh.label = destination->name;
}

/* remote_options only borrows its strings, so they live in `texts`. */
static const char *keep(struct destination *destination, char *text)
{
	strlist_take(&destination->texts, text);
	return text;
}

void destination_set_host(struct destination *destination, const char *host)
{
	destination->ssh.host = keep(destination, xstrdup(host));
}

void destination_set_site(struct destination *destination, const char *site)
{
	free(destination->site);
	destination->site = xstrdup(site);
}

static void set_port(struct destination *destination, unsigned port)
{
	destination->port = port;
	strlist_free(&destination->ssh.ssh_args);
	strlist_add(&destination->ssh.ssh_args, "-p");
	strlist_take(&destination->ssh.ssh_args, xasprintf("%u", port));
}

static bool apply_path(
	struct destination *destination, const struct inifile_item *item, struct error *err)
{
	char *path = NULL;

	if (!names_parse_path(item->value, &path, err))
		return inifile_locate(item, err);
	free(destination->path);
	destination->path = path;
	return true;
}

static bool apply_transport(
	struct destination *destination, const struct inifile_item *item, struct error *err)
{
	static const char *const transports[] = {[REMOTE_TRANSPORT_AUTO] = "auto",
		[REMOTE_TRANSPORT_LIBSSH2] = "libssh2",
		[REMOTE_TRANSPORT_SSH] = "ssh"};
	size_t index = 0;

	if (!inifile_choice(item, transports, COUNT_OF(transports), &index, err))
		return false;
	destination->ssh.transport = (enum remote_transport)index;
	return true;
}

static bool apply_ssh_config(
	struct destination *destination, const struct inifile_item *item, struct error *err)
{
	const char *in_home = path_below(item->value, "~");

	if (in_home == NULL && item->value[0] != '/')
		return inifile_error(
			item, err, "start it with / or ~/", "`ssh_config` must be a whole path");
	destination->ssh.ssh_config = keep(destination,
		in_home != NULL ? path_join(userdirs_home(), in_home) : xstrdup(item->value));
	return true;
}

static bool apply_snapshot_dir(
	struct destination *destination, const struct inifile_item *item, struct error *err)
{
	const char *path = item->value;

	if (path[0] != '/' && path[0] != '$' && path_below(path, "~") == NULL)
		return inifile_error(item, err, "start it with /, ~/ or $SCRATCH/",
			"`snapshot_dir` must be a whole path");
	destination->snapshot_dir = keep(destination, xstrdup(path));
	return true;
}

/* The seconds in a unit, given by its name or any start of that; 0 if there is no such unit. */
static unsigned unit_seconds(const char *unit)
{
	static const struct {
		const char *name;
		unsigned seconds;
	} units[] = {{"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", SECONDS_PER_DAY}};

	for (size_t i = 0; unit[0] != '\0' && i < COUNT_OF(units); i++)
		if (strncasecmp(unit, units[i].name, strlen(unit)) == 0)
			return units[i].seconds;
	return 0;
}

static bool apply_idle(
	struct destination *destination, const struct inifile_item *item, struct error *err)
{
	char *unit = NULL;
	const unsigned long count = strtoul(item->value, &unit, 10);
	const unsigned seconds = unit_seconds(unit + strspn(unit, " \t"));

	if (count == 0 || seconds == 0 || count > IDLE_MAX / seconds)
		return inifile_error(item, err,
			"write a whole number and a unit, such as 90s, 30m or 8h, up to 30d",
			"`idle` cannot be `%.100s`", item->value);
	destination->ssh.idle_seconds = (unsigned)count * seconds;
	return true;
}

/* Up to a space or comma that is neither in braces nor after a backslash. */
static size_t pattern_len(const char *text)
{
	size_t braces_len = 0;
	const char *at = text, *braces = braces_find(at, &braces_len);

	while (strchr(" \t,", *at) == NULL) {
		at += at == braces ? braces_len : 1U + (at[0] == '\\' && at[1] != '\0');
		if (braces != NULL && at > braces)
			braces = braces_find(at, &braces_len);
	}
	return (size_t)(at - text);
}

static bool apply_results(
	struct destination *destination, const struct inifile_item *item, struct error *err)
{
	bool ok = true;

	strlist_free(&destination->results);
	for (const char *at = item->value; ok && *(at += strspn(at, " \t,")) != '\0';
		at += pattern_len(at)) {
		char *word = xstrndup(at, pattern_len(at)), *path = path_tidy(word);
		const bool folders_only =
			text_ends_with(word, "/") && strpbrk(path_name(path), "*?") != NULL;

		ok = (path_is_safe(path) && !path_is_private(path) &&
			     path_below(word, "~") == NULL) ||
			inifile_error(item, err,
				"write paths from the project's top, as in `results = runs *.csv`",
				"`%.100s` in `results` is not a path that can be pulled", word);
		strlist_take(
			&destination->results, xasprintf("%s%s", path, folders_only ? "/" : ""));
		free(path);
		free(word);
	}
	return ok;
}

bool destination_apply(
	struct destination *destination, const struct inifile_item *item, struct error *err)
{
	size_t key = 0;
	unsigned port = 0;

	if (!inifile_key(item, keys, COUNT_OF(keys), &key, err))
		return false;
	switch ((enum key)key) {
	case KEY_HOST:
		destination_set_host(destination, item->value);
		return names_check_host(item->value, err) || inifile_locate(item, err);
	case KEY_PATH:
		return apply_path(destination, item, err);
	case KEY_PORT:
		if (!inifile_number(item, UINT16_MAX, &port, err))
			return false;
		set_port(destination, port);
		return true;
	case KEY_SITE:
		destination_set_site(destination, item->value);
		return site_check_name(item->value, err) || inifile_locate(item, err);
	case KEY_TRANSPORT:
		return apply_transport(destination, item, err);
	case KEY_HELPER:
		return inifile_flag_off(item, &destination->ssh.no_helper, err);
	case KEY_SSH_CONFIG:
		return apply_ssh_config(destination, item, err);
	case KEY_IDLE:
		return apply_idle(destination, item, err);
	case KEY_CHECK_SPACE:
		return inifile_flag_off(item, &destination->skip_space_check, err);
	case KEY_SBATCH:
		destination->sbatch = keep(destination, xstrdup(item->value));
		return true;
	case KEY_PRELUDE:
		destination->prelude = keep(destination, xstrdup(item->value));
		return true;
	case KEY_AUTO_FETCH:
		return inifile_flag_off(item, &destination->no_auto_fetch, err);
	case KEY_RESULTS:
		return apply_results(destination, item, err);
	case KEY_SNAPSHOT:
		return inifile_flag(item, &destination->snapshot, err);
	case KEY_SNAPSHOT_DIR:
		return apply_snapshot_dir(destination, item, err);
	case KEY_BUILD:
		destination->build =
			item->value[0] != '\0' ? keep(destination, xstrdup(item->value)) : NULL;
		return true;
	case KEY_RUN_PUSHES:
		return inifile_flag(item, &destination->run_pushes, err);
	case KEY_DEFAULT_REMOTE:
		return names_check_remote(item->value, err) || inifile_locate(item, err);
	}
	return true;
}

static bool expand_short_name(
	struct destination *destination, const struct site *site, struct error *err)
{
	const char *host = destination->ssh.host, *bare = names_bare_host(host);
	char *name = NULL;
	unsigned port = 0;

	if (strcasecmp(bare, site->name) != 0)
		return true;
	if (!remote_resolve(&destination->ssh, &name, &port, err))
		return false;

	const bool alias = strcasecmp(name, bare) != 0;
	free(name);
	if (!alias && site->login != NULL)
		destination->ssh.host = keep(
			destination, xasprintf("%.*s%s", (int)(bare - host), host, site->login));
	return true;
}

static bool supply_port(struct destination *destination, const struct site *site, struct error *err)
{
	char *name = NULL;
	unsigned port = 0;

	if (site->port == 0 || destination->port != 0)
		return true;
	if (!remote_resolve(&destination->ssh, &name, &port, err))
		return false;
	if (port == SSH_PORT && site_has_host(site, name))
		set_port(destination, site->port);
	free(name);
	return true;
}

bool destination_complete(struct destination *destination, struct error *err)
{
	struct site site = {0};
	const bool ok = site_for_host(&site, names_bare_host(destination->ssh.host), err) &&
		expand_short_name(destination, &site, err) && supply_port(destination, &site, err);

	site_free(&site);
	return ok;
}

bool destination_site(const struct destination *destination, struct site *site, struct error *err)
{
	char *name = NULL;
	unsigned port = 0;

	if (destination->site != NULL)
		return site_load(site, destination->site, err);
	if (!site_for_host(site, names_bare_host(destination->ssh.host), err))
		return false;
	if (!site_is_generic(site))
		return true;
	site_free(site);

	const bool ok = remote_resolve(&destination->ssh, &name, &port, err) &&
		site_for_host(site, name, err);
	free(name);
	return ok;
}

char *destination_address(const struct destination *destination)
{
	return xasprintf("%s:%s", destination->ssh.host, destination->path);
}

struct hash destination_account(const struct destination *destination)
{
	const struct remote_options *ssh = &destination->ssh;
	struct buf all = {0};

	buf_text(&all, ssh->host);
	buf_text(&all, ssh->ssh_config);
	buf_text(&all, destination->site);
	for (size_t i = 0; i < ssh->ssh_args.count; i++)
		buf_text(&all, ssh->ssh_args.items[i]);

	const struct hash hash = hash_of(all.data, all.len);
	buf_free(&all);
	return hash;
}

bool destination_is_same_folder(const struct destination *a, const struct destination *b)
{
	return strcmp(a->path, b->path) == 0 &&
		hash_equal(destination_account(a), destination_account(b));
}

void destination_free(struct destination *destination)
{
	free(destination->name);
	free(destination->path);
	free(destination->site);
	strlist_free(&destination->ssh.ssh_args);
	strlist_free(&destination->results);
	strlist_free(&destination->texts);
	*destination = (struct destination){0};
}

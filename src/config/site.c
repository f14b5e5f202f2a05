/* What each key of a site profile means, and finding the profile for a name or a host. */
#include "ccsync/config/site.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/text.h"
#include "ccsync/config/names.h"
#include "ccsync/os/userdirs.h"

#define SUFFIX ".ini"

enum { PERIOD_DAYS_MAX = 3650, DAY_OF_MONTH_MAX = 28 };

enum key {
	KEY_TITLE = SITE_LIST_COUNT,
	KEY_LOGIN,
	KEY_PORT,
	KEY_PURGE,
	KEY_PURGE_DAYS,
	KEY_PURGE_DAY_OF_MONTH,
	KEY_SCRATCH_NOTE,
	KEY_SOFT_SCRATCH_QUOTA,
	KEY_JOBS_WRITE,
	KEY_SUBMIT_FROM_HOME,
	KEY_SETUP_NOTE,
	KEY_SOURCE,
	KEY_CHECKED,
};

static const char *const keys[] = {
	[SITE_HOSTS] = "hosts",
	[SITE_REPLACES] = "replaces",
	[SITE_GROUP_FOLDERS] = "group_folders",
	[SITE_GROUP_NAMES] = "group_names",
	[SITE_SCRATCH] = "scratch",
	[SITE_SCRATCH_DISKS] = "scratch_disks",
	[SITE_NEARLINE] = "nearline",
	[SITE_NEARLINE_DISKS] = "nearline_disks",
	[SITE_PURGE_LISTS] = "purge_lists",
	[SITE_QUOTA_COMMAND] = "quota_command",
	[KEY_TITLE] = "title",
	[KEY_LOGIN] = "login",
	[KEY_PORT] = "port",
	[KEY_PURGE] = "purge",
	[KEY_PURGE_DAYS] = "purge_days",
	[KEY_PURGE_DAY_OF_MONTH] = "purge_day_of_month",
	[KEY_SCRATCH_NOTE] = "scratch_note",
	[KEY_SOFT_SCRATCH_QUOTA] = "soft_scratch_quota",
	[KEY_JOBS_WRITE] = "jobs_write",
	[KEY_SUBMIT_FROM_HOME] = "submit_from_home",
	[KEY_SETUP_NOTE] = "setup_note",
	[KEY_SOURCE] = "source",
	[KEY_CHECKED] = "checked",
};

static bool set_text(char **text, const struct inifile_item *item)
{
	free(*text);
	*text = item->value[0] != '\0' ? xstrdup(item->value) : NULL;
	return true;
}

static bool set_list(
	struct site *site, enum site_list list, const struct inifile_item *item, struct error *err)
{
	const bool paths = list != SITE_HOSTS && list != SITE_REPLACES &&
		list != SITE_GROUP_NAMES && list != SITE_QUOTA_COMMAND;

	inifile_words(item, &site->lists[list]);
	for (size_t i = 0; paths && i < site->lists[list].count; i++) {
		const char *path = site->lists[list].items[i];

		if (path[0] != '/' && path[0] != '$' && !text_starts_with(path, "~/"))
			return inifile_error(item, err, "start it with /, ~/ or a $VARIABLE",
				"`%.300s` is not a whole path", path);
	}
	return true;
}

static bool set_purge(struct site *site, const struct inifile_item *item, struct error *err)
{
	static const char *const clocks[] = {
		[SITE_PURGE_UNKNOWN] = "unknown",
		[SITE_PURGE_NEVER] = "never",
		[SITE_PURGE_ATIME] = "atime",
		[SITE_PURGE_ATIME_CTIME] = "atime+ctime",
		[SITE_PURGE_ATIME_MTIME] = "atime+mtime",
		[SITE_PURGE_MTIME] = "mtime",
	};
	size_t index = 0;

	if (!inifile_choice(item, clocks, COUNT_OF(clocks), &index, err))
		return false;
	site->purge = (enum site_purge)index;
	return true;
}

static bool set_jobs_write(struct site *site, const struct inifile_item *item, struct error *err)
{
	static const char *const places[] = {"anywhere", "scratch"};
	size_t index = 0;
	const bool ok = inifile_choice(item, places, COUNT_OF(places), &index, err);

	site->jobs_write_scratch_only = index == 1;
	return ok;
}

static bool apply(struct site *site, const struct inifile_item *item, struct error *err)
{
	size_t key = 0;

	if (!inifile_key(item, keys, COUNT_OF(keys), &key, err))
		return false;
	switch (key) {
	case KEY_TITLE:
		return item->value[0] == '\0' || set_text(&site->title, item);
	case KEY_LOGIN:
		return (names_check_host(item->value, err) || inifile_locate(item, err)) &&
			set_text(&site->login, item);
	case KEY_PORT:
		return inifile_number(item, UINT16_MAX, &site->port, err);
	case KEY_PURGE:
		return set_purge(site, item, err);
	case KEY_PURGE_DAYS:
		return inifile_number(item, PERIOD_DAYS_MAX, &site->purge_days, err);
	case KEY_PURGE_DAY_OF_MONTH:
		return inifile_number(item, DAY_OF_MONTH_MAX, &site->purge_day_of_month, err);
	case KEY_SCRATCH_NOTE:
		return set_text(&site->scratch_note, item);
	case KEY_SOFT_SCRATCH_QUOTA:
		return inifile_flag(item, &site->soft_scratch_quota, err);
	case KEY_JOBS_WRITE:
		return set_jobs_write(site, item, err);
	case KEY_SUBMIT_FROM_HOME:
		return inifile_flag_off(item, &site->no_jobs_from_home, err);
	case KEY_SETUP_NOTE:
		return set_text(&site->setup_note, item);
	case KEY_SOURCE:
		return set_text(&site->source, item);
	case KEY_CHECKED:
		return set_text(&site->checked, item);
	default:
		return set_list(site, (enum site_list)key, item, err);
	}
}

static bool check_placement(
	const struct inifile *file, const struct inifile_item *item, struct error *err)
{
	const struct inifile_item heading = inifile_heading(item);

	if (item->section[0] != '\0')
		return inifile_error(&heading, err,
			"remove the line: the file's name is the site's",
			"a profile has no headings");
	for (const struct inifile_item *before = file->items; before < item; before++)
		if (strcmp(before->key, item->key) == 0)
			return inifile_repeated(item, before, err);
	return true;
}

/* `purge` and `purge_days` make sense only together. */
static bool check_purge(const struct site *site, const struct inifile_item *item, struct error *err)
{
	if (strcmp(item->key, keys[KEY_PURGE]) == 0 && site->purge > SITE_PURGE_NEVER &&
		site->purge_days == 0)
		return inifile_error(item, err, "add `purge_days = N`",
			"`purge` is set, but `purge_days` is not");
	if (strcmp(item->key, keys[KEY_PURGE_DAYS]) == 0 && site->purge <= SITE_PURGE_NEVER)
		return inifile_error(item, err, "add `purge = atime`, or another of a file's times",
			"`purge_days` is set, but `purge` does not say which time of a file "
			"counts");
	return true;
}

bool site_parse(struct site *site, const char *origin, const char *text, struct error *err)
{
	struct inifile file = {0};
	bool ok = inifile_parse(&file, origin, text, err);

	for (size_t i = 0; ok && i < file.count; i++)
		ok = check_placement(&file, &file.items[i], err) &&
			apply(site, &file.items[i], err);
	for (size_t i = 0; ok && i < file.count; i++)
		ok = check_purge(site, &file.items[i], err);
	inifile_free(&file);
	return ok;
}

static int is_profile(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && text_ends_with(entry->d_name, SUFFIX);
}

static const char *find_name(const struct strlist *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (strcasecmp(names->items[i], name) == 0)
			return names->items[i];
	return NULL;
}

void site_names(struct strlist *names)
{
	char *folder = userdirs_config("sites");
	struct dirent **entries = NULL;
	const int count = scandir(folder, &entries, is_profile, alphasort);

	for (int i = 0; i < count; i++) {
		const char *file = entries[i]->d_name;

		strlist_take(names, xstrndup(file, strlen(file) - strlen(SUFFIX)));
		free(entries[i]);
	}
	for (const struct site_text *built = site_texts; built->name != NULL; built++)
		if (find_name(names, built->name) == NULL)
			strlist_add(names, built->name);
	free((void *)entries);
	free(folder);
}

static bool unknown_site(const struct strlist *names, const char *name, struct error *err)
{
	(void)error_set(err, ERROR_USAGE, NULL, "unknown site `%.100s`", name);
	return names_suggest(name, (const char *const *)names->items, names->count, err);
}

bool site_check_name(const char *name, struct error *err)
{
	struct strlist names = {0};

	site_names(&names);

	const bool ok = find_name(&names, name) != NULL || unknown_site(&names, name, err);
	strlist_free(&names);
	return ok;
}

static const char *built_in(const char *name)
{
	for (const struct site_text *built = site_texts; built->name != NULL; built++)
		if (strcasecmp(built->name, name) == 0)
			return built->text;
	return "";
}

/* One profile alone, without the generic one. */
static bool read_profile(struct site *site, const char *name, struct error *err)
{
	char *file = xasprintf("sites/%s" SUFFIX, name), *path = userdirs_config(file);
	struct buf own = {0};

	*site = (struct site){.name = xstrdup(name), .title = xstrdup(name)};

	const bool ok = site_parse(site, file, built_in(name), err) &&
		inifile_read(&own, path, err) && site_parse(site, path, buf_string(&own), err);
	buf_free(&own);
	free(path);
	free(file);
	return ok;
}

static bool add_generic(struct site *site, struct error *err)
{
	struct site generic = {0};
	const bool ok = read_profile(&generic, SITE_GENERIC, err);

	for (enum site_list i = SITE_GROUP_FOLDERS; ok && i < SITE_LIST_COUNT; i++) {
		if (i == SITE_QUOTA_COMMAND && site->lists[i].count > 0)
			continue;
		for (size_t j = 0; j < generic.lists[i].count; j++)
			if (!strlist_has(&site->lists[i], generic.lists[i].items[j]))
				strlist_add(&site->lists[i], generic.lists[i].items[j]);
	}
	site_free(&generic);
	return ok;
}

bool site_load(struct site *site, const char *name, struct error *err)
{
	struct strlist names = {0};

	site_names(&names);

	const char *known = find_name(&names, name);
	const bool ok = known != NULL ? read_profile(site, known, err) && add_generic(site, err)
				      : unknown_site(&names, name, err);
	strlist_free(&names);
	return ok;
}

static char *lower_case(const char *text)
{
	char *lower = xstrdup(text);

	for (char *at = lower; *at != '\0'; at++)
		*at = (char)tolower((unsigned char)*at);
	return lower;
}

bool site_matches(const struct site *site, enum site_list list, const char *word)
{
	char *lower = lower_case(word);
	bool found = false;

	for (size_t i = 0; !found && i < site->lists[list].count; i++) {
		char *pattern = lower_case(site->lists[list].items[i]);

		found = fnmatch(pattern, lower, 0) == 0;
		free(pattern);
	}
	free(lower);
	return found;
}

bool site_has_host(const struct site *site, const char *host)
{
	return strcasecmp(site->name, host) == 0 || site_matches(site, SITE_HOSTS, host) ||
		(site->login != NULL && strcasecmp(site->login, host) == 0);
}

static bool replaces(const struct site *site, const char *host)
{
	return site_matches(site, SITE_REPLACES, host);
}

static bool search(struct site *site, bool (*fits)(const struct site *, const char *),
	const char *host, struct error *err)
{
	struct strlist names = {0};
	bool ok = true, found = false;

	site_names(&names);
	for (size_t i = 0; ok && !found && i < names.count; i++) {
		ok = read_profile(site, names.items[i], err);
		found = ok && fits(site, host);
		if (!found)
			site_free(site);
	}
	strlist_free(&names);
	return ok && (found ? add_generic(site, err) : read_profile(site, SITE_GENERIC, err));
}

bool site_for_host(struct site *site, const char *host, struct error *err)
{
	return search(site, site_has_host, host, err);
}

bool site_successor(struct site *site, const char *host, struct error *err)
{
	return search(site, replaces, host, err);
}

bool site_is_generic(const struct site *site)
{
	return strcasecmp(site->name, SITE_GENERIC) == 0;
}

void site_free(struct site *site)
{
	free(site->name);
	free(site->title);
	free(site->login);
	free(site->scratch_note);
	free(site->setup_note);
	free(site->source);
	free(site->checked);
	for (size_t i = 0; i < SITE_LIST_COUNT; i++)
		strlist_free(&site->lists[i]);
	*site = (struct site){0};
}

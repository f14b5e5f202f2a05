/* What each key of a site profile means. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/text.h"
#include "ccsync/config/names.h"
#include "ccsync/config/site.h"

enum { PURGE_DAYS_MAX = 3650, DAY_OF_MONTH_MAX = 28 };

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
		[PURGE_UNKNOWN] = "unknown",
		[PURGE_NEVER] = "never",
		[PURGE_ACCESS] = "atime",
		[PURGE_ACCESS_AND_CHANGE] = "atime+ctime",
		[PURGE_ACCESS_AND_CONTENT] = "atime+mtime",
		[PURGE_CONTENT] = "mtime",
	};
	size_t index = 0;

	if (!inifile_choice(item, clocks, COUNT_OF(clocks), &index, err))
		return false;
	site->purge = (enum purge_clock)index;
	return true;
}

static bool set_job_rule(
	struct site *site, enum key key, const struct inifile_item *item, struct error *err)
{
	static const char *const places[] = {"anywhere", "scratch"};
	size_t index = 0;
	bool allowed = false;

	if (key == KEY_JOBS_WRITE) {
		if (!inifile_choice(item, places, COUNT_OF(places), &index, err))
			return false;
		site->jobs_write_scratch_only = index == 1;
		return true;
	}
	if (!inifile_flag(item, &allowed, err))
		return false;
	site->no_jobs_from_home = !allowed;
	return true;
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
		return inifile_number(item, PURGE_DAYS_MAX, &site->purge_days, err);
	case KEY_PURGE_DAY_OF_MONTH:
		return inifile_number(item, DAY_OF_MONTH_MAX, &site->purge_day_of_month, err);
	case KEY_SCRATCH_NOTE:
		return set_text(&site->scratch_note, item);
	case KEY_SOFT_SCRATCH_QUOTA:
		return inifile_flag(item, &site->soft_scratch_quota, err);
	case KEY_JOBS_WRITE:
	case KEY_SUBMIT_FROM_HOME:
		return set_job_rule(site, (enum key)key, item, err);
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

static bool check_place(
	const struct inifile *file, const struct inifile_item *item, struct error *err)
{
	struct inifile_item heading = *item;

	heading.line = item->section_line;
	if (item->section[0] != '\0')
		return inifile_error(&heading, err,
			"remove the line: the file's name is the site's",
			"a profile has no headings");
	for (const struct inifile_item *before = file->items; before < item; before++)
		if (strcmp(before->key, item->key) == 0)
			return inifile_repeated(item, before, err);
	return true;
}

/* A period and a clock make sense only together. */
static bool check_purge(const struct site *site, const struct inifile_item *item, struct error *err)
{
	if (strcmp(item->key, keys[KEY_PURGE]) == 0 && site->purge > PURGE_NEVER &&
		site->purge_days == 0)
		return inifile_error(item, err, "add `purge_days = N`", "the purge has no period");
	if (strcmp(item->key, keys[KEY_PURGE_DAYS]) == 0 && site->purge <= PURGE_NEVER)
		return inifile_error(item, err, "add `purge = atime`, or another clock",
			"`purge_days` does not say since when");
	return true;
}

bool site_parse(struct site *site, const char *origin, const char *text, struct error *err)
{
	struct inifile file = {0};
	bool ok = inifile_parse(&file, origin, text, err);

	for (size_t i = 0; ok && i < file.count; i++)
		ok = check_place(&file, &file.items[i], err) && apply(site, &file.items[i], err);
	for (size_t i = 0; ok && i < file.count; i++)
		ok = check_purge(site, &file.items[i], err);
	inifile_free(&file);
	return ok;
}

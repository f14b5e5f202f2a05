/* The words and arithmetic of purge rules, and the lists that some sites publish. */
#include "ccsync/storage/purge.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/storage/probe.h"
#include "ccsync/tree/query.h"

enum { LIST_BYTES_MAX = 128 << 20 };

static char *bare_rule(const struct site *site)
{
	static const char *const idle[] = {
		[SITE_PURGE_ATIME] = "not read",
		[SITE_PURGE_ATIME_CTIME] = "neither read nor changed",
		[SITE_PURGE_ATIME_MTIME] = "neither read nor written",
		[SITE_PURGE_MTIME] = "not written",
	};

	if (site->purge == SITE_PURGE_UNKNOWN)
		return xstrdup("old files may be purged; this site's period is not known");
	if (site->purge == SITE_PURGE_NEVER)
		return xasprintf("%s does not purge it", site->title);
	return xasprintf("%s purges files that are %s for %u days", site->title, idle[site->purge],
		site->purge_days);
}

char *purge_rule_text(const struct site *site)
{
	char *rule = bare_rule(site);

	if (site->scratch_note == NULL)
		return rule;

	char *noted = xasprintf("%s (%s)", rule, site->scratch_note);
	free(rule);
	return noted;
}

int64_t purge_last_use(const struct site *site, const struct listing_entry *entry)
{
	const int64_t written = entry->stamp.mtime_ns / NS_PER_SECOND;
	int64_t used = MAX_OF(entry->atime, written);

	if (site->purge == SITE_PURGE_ATIME)
		used = entry->atime;
	else if (site->purge == SITE_PURGE_MTIME)
		used = written;
	else if (site->purge == SITE_PURGE_ATIME_CTIME)
		used = MAX_OF(entry->atime, entry->stamp.ctime_ns / NS_PER_SECOND);
	/* Whatever a server claims, sums of times must not overflow. */
	return MAX_OF(0, MIN_OF(used, INT64_MAX / NS_PER_SECOND));
}

static int64_t expiry(const struct site *site, int64_t last_use)
{
	return last_use + (int64_t)site->purge_days * SECONDS_PER_DAY;
}

bool purge_is_near(const struct site *site, int64_t last_use, int64_t now)
{
	return site->purge > SITE_PURGE_NEVER &&
		expiry(site, last_use) <= now + (int64_t)PURGE_WARNING_DAYS * SECONDS_PER_DAY;
}

/* The start, in UTC, of this day in the month that lies `months` after that of `moment`. */
static int64_t day_of_month(int64_t moment, int months, unsigned day)
{
	const time_t when = (time_t)moment;
	struct tm date = {0};

	(void)gmtime_r(&when, &date);
	date = (struct tm){
		.tm_year = date.tm_year, .tm_mon = date.tm_mon + months, .tm_mday = (int)day};
	return timegm(&date);
}

int64_t purge_deadline(const struct site *site, int64_t last_use, int64_t now)
{
	const unsigned day = site->purge_day_of_month;

	if (day == 0)
		return MAX_OF(expiry(site, last_use), now);

	/* Such a site looks for old files as a month ends, and deletes them in the next. */
	const bool passed = day_of_month(now, 0, day) + SECONDS_PER_DAY <= now;
	const int64_t next = day_of_month(now, passed, day);
	const int64_t earliest = day_of_month(expiry(site, last_use), 1, day);
	return MAX_OF(next, earliest);
}

static int compare_keys(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

void purge_list_parse(struct purge_list *listed, char *text, const char *folder)
{
	char *marker = xasprintf("/%s/", folder);

	for (const char *line; (line = text_next_line(&text)) != NULL;) {
		const char *path = strstr(line, marker);

		if (path == NULL)
			continue;
		path += strlen(marker);
		/* More columns may follow, and names may hold spaces: any gap could be the end. */
		for (size_t len = 0; len < PATH_BYTES_MAX; len++) {
			len += strcspn(path + len, " \t\",|");
			*ARRAY_PUSH(listed) = hash_of(path, len).low;
			if (path[len] == '\0')
				break;
		}
	}
	array_sort(listed->items, listed->count, sizeof(*listed->items), compare_keys);
	free(marker);
}

bool purge_list_has(const struct purge_list *listed, const char *path)
{
	const uint64_t key = hash_of(path, strlen(path)).low;

	return listed->count > 0 &&
		bsearch(&key, listed->items, listed->count, sizeof(key), compare_keys) != NULL;
}

bool purge_list_read(struct purge_list *listed, bool *found, struct remote *remote,
	const struct layout *layout, const struct layout_root *scratch, struct error *err)
{
	const struct strlist *lists = &layout->site.lists[SITE_PURGE_LISTS];
	struct tree *tree = NULL;
	bool ok = probe_tree(remote, &tree, err);

	for (size_t i = 0; ok && i < lists->count; i++) {
		bool whole = false;
		char *path = layout_expand(layout, lists->items[i], &whole);
		struct tree_reading list = {
			.path = probe_tree_path(path), .length = LIST_BYTES_MAX};

		if (whole && list.path != NULL && (ok = tree_read(tree, &list, 1, err)) &&
			list.fault == FAULT_NONE) {
			*found = true;
			if (list.data.len == LIST_BYTES_MAX)
				log_warning("only the start of %s was read: it is very long", path);
			purge_list_parse(
				listed, buf_string(&list.data), path_name(scratch->resolved));
		}
		buf_free(&list.data);
		free(path);
	}
	tree_free(tree);
	return ok;
}

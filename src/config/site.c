/* Finding the profile for a name or a host. The keys of a profile are in site_keys.c. */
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

static char *bare_rule(const struct site *site)
{
	static const char *const idle[] = {
		[PURGE_ACCESS] = "not read",
		[PURGE_ACCESS_AND_CHANGE] = "neither read nor changed",
		[PURGE_ACCESS_AND_CONTENT] = "neither read nor written",
		[PURGE_CONTENT] = "not written",
	};

	if (site->purge == PURGE_UNKNOWN)
		return xstrdup("old files may be purged; this site's period is not known");
	if (site->purge == PURGE_NEVER)
		return xasprintf("%s does not purge it", site->title);
	return xasprintf("%s purges files that are %s for %u days", site->title, idle[site->purge],
		site->purge_days);
}

char *site_purge_rule(const struct site *site)
{
	char *rule = bare_rule(site);

	if (site->scratch_note == NULL)
		return rule;

	char *noted = xasprintf("%s (%s)", rule, site->scratch_note);
	free(rule);
	return noted;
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

/* Reading and checking settings. What each key means is in destination.c. */
#include "ccsync/config/settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/path.h"
#include "ccsync/base/suggest.h"
#include "ccsync/config/destination.h"
#include "ccsync/config/names.h"
#include "ccsync/os/userdirs.h"

#define DEFAULT_KEY "default_remote"

const struct inifile_item *settings_find(const struct settings *settings, enum settings_layer layer,
	const char *remote, const char *key)
{
	const struct inifile *file = &settings->layers[layer];

	for (size_t i = 0; i < file->count; i++)
		if (strcasecmp(file->items[i].section, remote) == 0 &&
			strcmp(file->items[i].key, key) == 0)
			return &file->items[i];
	return NULL;
}

/* Reduces `remote NAME` and `remote "NAME"` to the name, and `general` to nothing. */
static bool read_heading(struct inifile *file, struct inifile_item *item, struct error *err)
{
	static const char *const kinds[] = {"general", "remote"};
	const struct inifile_item heading = inifile_heading(item);
	const char *kind = item->section + strspn(item->section, " \t");
	const size_t kind_len = strcspn(kind, " \t\"");
	const char *name = kind + kind_len + strspn(kind + kind_len, " \t\"");
	size_t name_len = strlen(name);

	while (name_len > 0 && strchr(" \t\"", name[name_len - 1]) != NULL)
		name_len--;
	kind = arena_copy(&file->strings, kind, kind_len);
	item->section = arena_copy(&file->strings, name, name_len);
	if (strcasecmp(kind, "remote") == 0)
		return names_check_remote(item->section, err) || inifile_locate(&heading, err);
	if (name_len == 0 && (kind_len == 0 || strcasecmp(kind, "general") == 0))
		return true;
	if (strcasecmp(kind, "general") == 0 ||
		suggest_closest(kind, kinds, COUNT_OF(kinds)) == NULL)
		return inifile_error(&heading, err, "headings are [general] and [remote NAME]",
			"unknown section `%s`", heading.section);
	return inifile_unknown(&heading, "section", kind, kinds, COUNT_OF(kinds), err);
}

static bool check_placement(
	const struct inifile_item *item, enum settings_layer layer, struct error *err)
{
	const bool general = item->section[0] == '\0', path = strcmp(item->key, "path") == 0;

	if (path && layer == SETTINGS_USER)
		return inifile_error(item, err, "set it in a project's " SETTINGS_FILE,
			"a `path` here would send every project to one folder");
	if (general && (path || strcmp(item->key, "host") == 0))
		return inifile_error(item, err, "move it under a [remote NAME] heading",
			"`%s` belongs to one remote", item->key);
	if (!general && strcmp(item->key, DEFAULT_KEY) == 0)
		return inifile_error(item, err, "move it above the first [remote NAME] heading",
			"`%s` is a general key", item->key);
	return true;
}

static bool check_item(const struct settings *settings, enum settings_layer layer,
	const struct inifile_item *item, struct error *err)
{
	const struct inifile_item *first = settings_find(settings, layer, item->section, item->key);
	struct destination trial = {0};
	const bool ok = destination_apply(&trial, item, err) && check_placement(item, layer, err);

	destination_free(&trial);
	return ok && (first == item || inifile_repeated(item, first, err));
}

bool settings_parse(struct settings *settings, enum settings_layer layer, const char *origin,
	const char *text, struct error *err)
{
	struct inifile *file = &settings->layers[layer];
	bool ok = inifile_parse(file, origin, text, err);

	for (size_t i = 0; ok && i < file->count; i++)
		ok = read_heading(file, &file->items[i], err) &&
			check_item(settings, layer, &file->items[i], err);
	return ok;
}

static bool check_remote(
	const struct settings *settings, const struct inifile_item *item, struct error *err)
{
	const struct inifile_item heading = inifile_heading(item);
	const char *name = item->section, *lacking = NULL;

	if (settings_find(settings, SETTINGS_PROJECT, name, "path") == NULL)
		lacking = "path";
	else if (settings_find(settings, SETTINGS_PROJECT, name, "host") == NULL &&
		settings_find(settings, SETTINGS_USER, name, "host") == NULL)
		lacking = "host";
	return lacking == NULL ||
		inifile_error(&heading, err, "add that key, or remove the section",
			"remote %s has no `%s`", name, lacking);
}

static bool check_remotes(const struct settings *settings, struct error *err)
{
	const struct inifile *file = &settings->layers[SETTINGS_PROJECT];
	const struct inifile_item *chosen =
		settings_find(settings, SETTINGS_PROJECT, "", DEFAULT_KEY);
	struct strlist names = {0};
	size_t index = 0;

	for (size_t i = 0; i < file->count; i++)
		if (file->items[i].section[0] != '\0' &&
			!check_remote(settings, &file->items[i], err))
			return false;
	settings_remotes(settings, &names);

	const bool ok = chosen == NULL || names.count == 0 ||
		inifile_choice(chosen, (const char *const *)names.items, names.count, &index, err);
	strlist_free(&names);
	return ok;
}

static bool load_layer(
	struct settings *settings, enum settings_layer layer, const char *path, struct error *err)
{
	struct buf text = {0};
	const bool ok = inifile_read(&text, path, err) &&
		settings_parse(settings, layer, path, buf_string(&text), err);

	buf_free(&text);
	return ok;
}

bool settings_load(struct settings *settings, const char *root, struct error *err)
{
	char *user = userdirs_config("config");
	char *project = root != NULL ? path_join(root, SETTINGS_FILE) : NULL;
	const bool ok = load_layer(settings, SETTINGS_USER, user, err) &&
		(project == NULL || load_layer(settings, SETTINGS_PROJECT, project, err)) &&
		check_remotes(settings, err);

	free(user);
	free(project);
	return ok;
}

void settings_free(struct settings *settings)
{
	for (size_t i = 0; i < SETTINGS_LAYER_COUNT; i++)
		inifile_free(&settings->layers[i]);
}

/* NULL if it is not set. */
static const char *default_remote(const struct settings *settings)
{
	const struct inifile_item *item =
		settings_find(settings, SETTINGS_PROJECT, "", DEFAULT_KEY);

	if (item == NULL)
		item = settings_find(settings, SETTINGS_USER, "", DEFAULT_KEY);
	return item != NULL ? item->value : NULL;
}

void settings_remotes(const struct settings *settings, struct strlist *names)
{
	const struct inifile *file = &settings->layers[SETTINGS_PROJECT];
	const char *chosen = default_remote(settings);
	const struct inifile_item *first =
		chosen != NULL ? settings_find(settings, SETTINGS_PROJECT, chosen, "path") : NULL;

	if (first != NULL)
		strlist_add(names, first->section);
	for (size_t i = 0; i < file->count; i++)
		if (&file->items[i] != first && strcmp(file->items[i].key, "path") == 0)
			strlist_add(names, file->items[i].section);
}

static void apply_section(
	const struct inifile *file, const char *section, struct destination *destination)
{
	struct error ignored; /* every item was checked as it was read */

	for (size_t i = 0; i < file->count; i++)
		if (strcasecmp(file->items[i].section, section) == 0)
			(void)destination_apply(destination, &file->items[i], &ignored);
}

void settings_destination(
	const struct settings *settings, const char *name, struct destination *destination)
{
	destination_init(destination, name);
	for (enum settings_layer layer = 0; layer < SETTINGS_LAYER_COUNT; layer++) {
		apply_section(&settings->layers[layer], "", destination);
		apply_section(&settings->layers[layer], name, destination);
	}
}

/* Where line `number` starts, or the end of the text. */
static size_t line_start(const char *text, unsigned number)
{
	const char *at = text;

	for (; number > 1 && *at != '\0'; number--) {
		at += strcspn(at, "\n");
		at += *at == '\n';
	}
	return (size_t)(at - text);
}

static const struct inifile_item *last_of(const struct inifile *file, const char *remote)
{
	for (size_t i = file->count; i-- > 0;)
		if (strcasecmp(file->items[i].section, remote) == 0)
			return &file->items[i];
	return NULL;
}

static void splice(struct buf *text, const struct settings *parsed, const char *remote,
	const char *key, const char *value)
{
	const struct inifile_item *same = settings_find(parsed, SETTINGS_PROJECT, remote, key);
	const struct inifile_item *last = last_of(&parsed->layers[SETTINGS_PROJECT], remote);
	const char *old = buf_string(text), *newline = strstr(old, "\r\n") != NULL ? "\r\n" : "\n";
	const size_t after =
		last != NULL ? line_start(old, (same != NULL ? same : last)->line + 1) : text->len;
	const size_t before = same != NULL ? line_start(old, same->line) : after;
	struct buf out = {0};

	buf_add(&out, old, before);
	if (before > 0 && old[before - 1] != '\n')
		buf_add_text(&out, newline);
	if (last == NULL)
		buf_printf(&out, "%s[remote %s]%s", newline, remote, newline);
	inifile_write(&out, key, value);
	buf_printf(&out, "%s%s", newline, old + after);
	buf_free(text);
	*text = out;
}

bool settings_edit(
	struct buf *text, const char *remote, const char *key, const char *value, struct error *err)
{
	struct settings parsed = {0};
	const bool ok =
		settings_parse(&parsed, SETTINGS_PROJECT, SETTINGS_FILE, buf_string(text), err);
	const struct inifile_item *same = settings_find(&parsed, SETTINGS_PROJECT, remote, key);

	if (ok && (same == NULL || strcmp(same->value, value) != 0))
		splice(text, &parsed, remote, key, value);
	settings_free(&parsed);
	return ok;
}

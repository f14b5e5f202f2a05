/* Questions that a survey answers, and the file that keeps it. layout_take.c makes one. */
#include "ccsync/storage/layout.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/config/destination.h"
#include "ccsync/config/names.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/state_file.h"

static const struct state_format format = {"survey", 1};

void layout_add(struct layout *survey, enum layout_area area, const char *path,
	const char *resolved, bool shared)
{
	*ARRAY_PUSH(&survey->landmarks) = (struct area_root){.area = area,
		.path = xstrdup(path),
		.resolved = xstrdup(resolved),
		.shared = shared};
}

const struct area_root *layout_landmark(const struct layout *survey, const char *resolved)
{
	const struct area_root *inner = NULL;

	for (size_t i = 0; i < survey->landmarks.count; i++) {
		const struct area_root *mark = &survey->landmarks.items[i];

		if (path_below(resolved, mark->resolved) != NULL &&
			(inner == NULL || strlen(mark->resolved) > strlen(inner->resolved)))
			inner = mark;
	}
	return inner;
}

enum layout_area layout_area(const struct layout *survey, const char *resolved)
{
	const struct area_root *mark = layout_landmark(survey, resolved);

	return mark != NULL ? mark->area : AREA_OTHER;
}

const struct area_root *layout_first(const struct layout *survey, enum layout_area area)
{
	for (size_t i = 0; i < survey->landmarks.count; i++)
		if (survey->landmarks.items[i].area == area && !survey->landmarks.items[i].shared)
			return &survey->landmarks.items[i];
	return NULL;
}

const char *layout_area_name(enum layout_area area)
{
	static const char *const names[] = {[AREA_OTHER] = "other",
		[AREA_HOME] = "home",
		[AREA_GROUP] = "project",
		[AREA_SCRATCH] = "scratch",
		[AREA_NEARLINE] = "nearline"};

	return names[area];
}

static const char *variable(const struct layout *survey, const char *name, size_t len)
{
	if (len == strlen("HOME") && text_starts_with(name, "HOME"))
		return survey->home;
	if (len == strlen("USER") && text_starts_with(name, "USER"))
		return survey->user;
	for (size_t i = 0; i < survey->variables.count; i++) {
		const char *pair = survey->variables.items[i];

		if (strncmp(pair, name, len) == 0 && pair[len] == '=')
			return pair + len + 1;
	}
	return NULL;
}

/* Appends the value of the $NAME or ${NAME} at `text`. Returns its length, or 0 if unknown. */
static size_t expand_variable(const struct layout *survey, const char *text, struct buf *out)
{
	const bool braces = text[1] == '{';
	const char *name = text + 1 + braces;
	const size_t len = strspn(name, SURVEY_VARIABLE_LETTERS);
	const char *value = variable(survey, name, len);

	if (value == NULL || (braces && name[len] != '}'))
		return 0;
	buf_add_text(out, value);
	return len + (braces ? 3 : 1);
}

static size_t expand_next(const struct layout *survey, const char *text, struct buf *out)
{
	if (text[0] == '$')
		return expand_variable(survey, text, out);
	if (text_starts_with(text, "{user}")) {
		buf_add_text(out, survey->user);
		return strlen("{user}");
	}
	if (text_starts_with(text, "{initial}")) {
		buf_printf(out, "%.1s", survey->user);
		return strlen("{initial}");
	}
	buf_add(out, text, 1);
	return 1;
}

char *layout_expand(const struct layout *survey, const char *pattern, bool *whole)
{
	struct buf out = {0};
	size_t step = 1;

	if (path_below(pattern, "~") != NULL) {
		buf_add_text(&out, survey->home);
		pattern++;
	}
	for (; *pattern != '\0' && step > 0; pattern += step)
		step = expand_next(survey, pattern, &out);
	*whole = step > 0;
	if (!*whole)
		out.len = path_parent_len(buf_string(&out));
	return buf_detach(&out);
}

char *layout_show(const struct layout *survey, const char *path)
{
	const char *inside = path_below(path, survey->home);

	return names_show_path(inside != NULL ? inside : path);
}

static char *file_of(const struct destination *destination)
{
	const struct hash_text account = hash_hex(destination_account(destination));

	return state_file_user_path("surveys", account.text, strlen(account.text));
}

void layout_keep(const struct layout *survey, const struct destination *destination)
{
	char *file = file_of(destination);
	struct buf body = {0};
	struct error err;

	buf_u64(&body, (uint64_t)survey->taken);
	buf_text(&body, survey->site.name);
	buf_text(&body, survey->user);
	buf_text(&body, survey->home);
	buf_u8(&body, survey->has_quota_command);
	buf_u32(&body, (uint32_t)survey->variables.count);
	for (size_t i = 0; i < survey->variables.count; i++)
		buf_text(&body, survey->variables.items[i]);
	buf_u32(&body, (uint32_t)survey->landmarks.count);
	for (size_t i = 0; i < survey->landmarks.count; i++) {
		const struct area_root *mark = &survey->landmarks.items[i];

		buf_u8(&body, (uint8_t)mark->area);
		buf_u8(&body, mark->shared);
		buf_text(&body, mark->path);
		buf_text(&body, mark->resolved);
	}
	if (!state_file_save(&format, file, &body, &err))
		log_verbose("%s", err.message);
	buf_free(&body);
	free(file);
}

static bool read_lists(struct layout *survey, struct reader *r)
{
	const char *text = NULL, *resolved = NULL;
	uint32_t count = 0;
	uint8_t area = 0, shared = 0;

	if (!reader_u32(r, &count))
		return false;
	for (; count > 0 && reader_text(r, &text); count--)
		strlist_add(&survey->variables, text);
	if (count > 0 || !reader_u32(r, &count))
		return false;
	for (; count > 0 && reader_below(r, AREA_COUNT, &area) && reader_u8(r, &shared) &&
		reader_text(r, &text) && reader_text(r, &resolved);
		count--)
		layout_add(survey, (enum layout_area)area, text, resolved, shared != 0);
	return count == 0;
}

void layout_load(struct layout *survey, const char *file)
{
	struct buf body = {0};
	struct error ignored;
	const char *site = NULL, *user = NULL, *home = NULL;
	uint8_t has_command = 0;

	state_file_load_cache(&format, file, &body);

	struct reader r = reader_of(&body);
	if (reader_i64(&r, &survey->taken) && reader_text(&r, &site) && reader_text(&r, &user) &&
		reader_text(&r, &home) && reader_u8(&r, &has_command) && read_lists(survey, &r) &&
		site_load(&survey->site, site, &ignored)) {
		survey->user = xstrdup(user);
		survey->home = xstrdup(home);
		survey->has_quota_command = has_command != 0;
	} else {
		layout_free(survey);
	}
	buf_free(&body);
}

bool layout_get(struct layout *survey, const struct storage *storage, struct error *err)
{
	char *file = file_of(storage->destination);

	layout_load(survey, file);
	free(file);
	if (survey->home != NULL && clock_within_a_day(survey->taken))
		return true;
	layout_free(survey);
	return layout_take(survey, storage, NULL, err);
}

void layout_free(struct layout *survey)
{
	for (size_t i = 0; i < survey->landmarks.count; i++) {
		free(survey->landmarks.items[i].path);
		free(survey->landmarks.items[i].resolved);
	}
	free(survey->landmarks.items);
	strlist_free(&survey->variables);
	site_free(&survey->site);
	free(survey->user);
	free(survey->home);
	*survey = (struct layout){0};
}

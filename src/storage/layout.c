/* The questions that a layout answers, and the file that caches it. */
#include "ccsync/storage/layout.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/config/names.h"
#include "ccsync/os/state_file.h"

static const struct state_file_format format = {.name = "survey", .version = 1};

void layout_add(struct layout *layout, enum layout_area area, const char *path,
	const char *resolved, bool shared)
{
	*ARRAY_PUSH(&layout->roots) = (struct layout_root){.area = area,
		.path = xstrdup(path),
		.resolved = xstrdup(resolved),
		.shared = shared};
}

const struct layout_root *layout_root_of(const struct layout *layout, const char *resolved)
{
	const struct layout_root *inner = NULL;

	for (size_t i = 0; i < layout->roots.count; i++) {
		const struct layout_root *root = &layout->roots.items[i];

		if (path_below(resolved, root->resolved) != NULL &&
			(inner == NULL || strlen(root->resolved) > strlen(inner->resolved)))
			inner = root;
	}
	return inner;
}

enum layout_area layout_area(const struct layout *layout, const char *resolved)
{
	const struct layout_root *root = layout_root_of(layout, resolved);

	return root != NULL ? root->area : LAYOUT_OTHER;
}

const struct layout_root *layout_first(const struct layout *layout, enum layout_area area)
{
	for (size_t i = 0; i < layout->roots.count; i++)
		if (layout->roots.items[i].area == area && !layout->roots.items[i].shared)
			return &layout->roots.items[i];
	return NULL;
}

const char *layout_area_name(enum layout_area area)
{
	static const char *const names[] = {[LAYOUT_OTHER] = "other",
		[LAYOUT_HOME] = "home",
		[LAYOUT_GROUP] = "project",
		[LAYOUT_SCRATCH] = "scratch",
		[LAYOUT_NEARLINE] = "nearline"};

	return names[area];
}

static const char *variable(const struct layout *layout, const char *name, size_t len)
{
	if (len == strlen("HOME") && text_starts_with(name, "HOME"))
		return layout->home;
	if (len == strlen("USER") && text_starts_with(name, "USER"))
		return layout->user;
	for (size_t i = 0; i < layout->variables.count; i++) {
		const char *pair = layout->variables.items[i];

		if (strncmp(pair, name, len) == 0 && pair[len] == '=')
			return pair + len + 1;
	}
	return NULL;
}

/* Appends the value of the $NAME or ${NAME} at `text`. Returns its length, or 0 if unknown. */
static size_t expand_variable(const struct layout *layout, const char *text, struct buf *out)
{
	const bool braces = text[1] == '{';
	const char *name = text + 1 + braces;
	const size_t len = strspn(name, LAYOUT_VARIABLE_LETTERS);
	const char *value = variable(layout, name, len);

	if (value == NULL || (braces && name[len] != '}'))
		return 0;
	buf_add_text(out, value);
	return len + (braces ? 3 : 1);
}

static size_t expand_next(const struct layout *layout, const char *text, struct buf *out)
{
	if (text[0] == '$')
		return expand_variable(layout, text, out);
	if (text_starts_with(text, "{user}")) {
		buf_add_text(out, layout->user);
		return strlen("{user}");
	}
	if (text_starts_with(text, "{initial}")) {
		buf_printf(out, "%.1s", layout->user);
		return strlen("{initial}");
	}
	buf_add(out, text, 1);
	return 1;
}

char *layout_expand(const struct layout *layout, const char *pattern, bool *whole)
{
	struct buf out = {0};
	size_t step = 1;

	if (path_below(pattern, "~") != NULL) {
		buf_add_text(&out, layout->home);
		pattern++;
	}
	for (; *pattern != '\0' && step > 0; pattern += step)
		step = expand_next(layout, pattern, &out);
	*whole = step > 0;
	if (!*whole)
		out.len = path_parent_len(buf_string(&out));
	return buf_detach(&out);
}

char *layout_show(const struct layout *layout, const char *path)
{
	const char *inside = path_below(path, layout->home);

	return names_show_path(inside != NULL ? inside : path);
}

char *layout_file(const struct destination *destination)
{
	const struct hash_text account = hash_hex(destination_account(destination));

	return state_file_user_path("surveys", account.text, strlen(account.text));
}

void layout_save(const struct layout *layout, const struct destination *destination)
{
	char *file = layout_file(destination);
	struct buf body = {0};
	struct error err;

	buf_u64(&body, (uint64_t)layout->checked_at);
	buf_text(&body, layout->site.name);
	buf_text(&body, layout->user);
	buf_text(&body, layout->home);
	buf_u8(&body, layout->has_quota_command);
	buf_u32(&body, (uint32_t)layout->variables.count);
	for (size_t i = 0; i < layout->variables.count; i++)
		buf_text(&body, layout->variables.items[i]);
	buf_u32(&body, (uint32_t)layout->roots.count);
	for (size_t i = 0; i < layout->roots.count; i++) {
		const struct layout_root *root = &layout->roots.items[i];

		buf_u8(&body, (uint8_t)root->area);
		buf_u8(&body, root->shared);
		buf_text(&body, root->path);
		buf_text(&body, root->resolved);
	}
	if (!state_file_save(&format, file, &body, &err))
		log_verbose("%s", err.message);
	buf_free(&body);
	free(file);
}

static bool read_lists(struct layout *layout, struct reader *r)
{
	const char *text = NULL, *resolved = NULL;
	uint32_t count = 0;
	uint8_t area = 0, shared = 0;

	if (!reader_u32(r, &count))
		return false;
	for (; count > 0 && reader_text(r, &text); count--)
		strlist_add(&layout->variables, text);
	if (count > 0 || !reader_u32(r, &count))
		return false;
	for (; count > 0 && reader_below(r, LAYOUT_AREA_COUNT, &area) && reader_u8(r, &shared) &&
		reader_text(r, &text) && reader_text(r, &resolved);
		count--)
		layout_add(layout, (enum layout_area)area, text, resolved, shared != 0);
	return count == 0;
}

void layout_load(struct layout *layout, const char *file)
{
	struct buf body = {0};
	struct error ignored;
	const char *site = NULL, *user = NULL, *home = NULL;
	uint8_t has_command = 0;

	state_file_load_cache(&format, file, &body);

	struct reader r = reader_of(&body);
	if (reader_i64(&r, &layout->checked_at) && reader_text(&r, &site) &&
		reader_text(&r, &user) && reader_text(&r, &home) && reader_u8(&r, &has_command) &&
		read_lists(layout, &r) && site_load(&layout->site, site, &ignored)) {
		layout->user = xstrdup(user);
		layout->home = xstrdup(home);
		layout->has_quota_command = has_command != 0;
	} else {
		layout_free(layout);
	}
	buf_free(&body);
}

void layout_free(struct layout *layout)
{
	for (size_t i = 0; i < layout->roots.count; i++) {
		free(layout->roots.items[i].path);
		free(layout->roots.items[i].resolved);
	}
	free(layout->roots.items);
	strlist_free(&layout->variables);
	site_free(&layout->site);
	free(layout->user);
	free(layout->home);
	*layout = (struct layout){0};
}

/* A pane's rows. */
#include "cli/browse/pane.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/glob.h"

static const struct listing_entry *row_at(const void *row)
{
	return *(const struct listing_entry *const *)row;
}

static int by_name(const void *left, const void *right)
{
	const struct listing_entry *a = row_at(left), *b = row_at(right);
	const int kinds = (b->stamp.type == STAMP_FOLDER) - (a->stamp.type == STAMP_FOLDER);
	const int letters = kinds != 0 ? kinds : strcasecmp(a->path, b->path);

	return letters != 0 ? letters : strcmp(a->path, b->path);
}

static int by_time(const void *left, const void *right)
{
	const int64_t a = row_at(left)->stamp.mtime_ns, b = row_at(right)->stamp.mtime_ns;

	return a != b ? (a < b) - (a > b) : by_name(left, right);
}

static int by_size(const void *left, const void *right)
{
	const struct stamp *a = &row_at(left)->stamp, *b = &row_at(right)->stamp;

	if (a->type == STAMP_FOLDER || b->type == STAMP_FOLDER || a->size == b->size)
		return by_name(left, right);
	return a->size < b->size ? 1 : -1;
}

static void lower(char *out, size_t size, const char *text)
{
	size_t len = 0;

	for (; len + 1 < size && text[len] != '\0'; len++)
		out[len] = (char)(isascii(text[len]) ? tolower(text[len]) : text[len]);
	out[len] = '\0';
}

/* `filter` is in lower case. One that starts with a dot asks for hidden names. */
static bool passes(const struct pane *pane, const char *filter, const char *name)
{
	char folded[PATH_BYTES_MAX];

	if (name[0] == '.' && !pane->show_hidden && filter[0] != '.')
		return false;
	lower(folded, sizeof(folded), name);
	return strstr(folded, filter) != NULL ||
		(tree_is_glob(filter) && fnmatch(filter, folded, 0) == 0);
}

static void fill_rows(struct pane *pane, const struct listing_entry *focus)
{
	static int (*const orders[PANE_ORDER_COUNT])(const void *, const void *) = {
		by_name, by_time, by_size};
	char filter[PATH_BYTES_MAX];

	lower(filter, sizeof(filter), pane->filter != NULL ? pane->filter : "");
	pane->row_count = pane->selected_count = 0;
	for (size_t i = 0; i < pane->entries.count; i++) {
		/* Nothing out of sight stays selected, or it could be deleted unseen. */
		if (passes(pane, filter, pane->entries.items[i].path))
			pane->rows[pane->row_count++] = &pane->entries.items[i];
		else
			pane->selected[i] = false;
		pane->selected_count += pane->selected[i];
	}
	array_sort(pane->rows, pane->row_count, sizeof(const struct listing_entry *),
		orders[pane->order]);
	for (size_t i = 0; i < pane->row_count; i++)
		if (pane->rows[i] == focus)
			pane->cursor = i;
	pane_move(pane, 0);
}

void pane_arrange(struct pane *pane)
{
	fill_rows(pane, pane_current(pane));
}

void pane_filter(struct pane *pane, const char *text)
{
	const struct listing_entry *current = pane_current(pane);

	free(pane->filter);
	pane->filter = text[0] != '\0' ? xstrdup(text) : NULL;
	pane->cursor = 0;
	fill_rows(pane, current);
}

void pane_load(struct pane *pane, const char *path, struct listing *entries, const char *focus)
{
	struct pane old = *pane;

	*pane = (struct pane){
		.path = xstrdup(path),
		.entries = *entries,
		.selected = xcalloc(entries->count + 1, sizeof(bool)),
		.rows = xcalloc(entries->count + 1, sizeof(const struct listing_entry *)),
		.order = old.order,
		.show_hidden = old.show_hidden,
	};
	*entries = (struct listing){0};
	if (old.path != NULL && strcmp(old.path, path) == 0) {
		pane->filter = old.filter;
		old.filter = NULL;
		pane->cursor = old.cursor;
		pane->top = old.top;
		if (focus == NULL && old.row_count > 0)
			focus = pane_current(&old)->path;
		for (size_t i = 0; i < old.entries.count; i++) {
			const struct listing_entry *still = old.selected[i]
				? listing_find(&pane->entries, old.entries.items[i].path)
				: NULL;

			if (still != NULL)
				pane_toggle(pane, still);
		}
	}
	fill_rows(pane, focus != NULL ? listing_find(&pane->entries, focus) : NULL);
	pane_free(&old);
}

void pane_free(struct pane *pane)
{
	free(pane->path);
	listing_free(&pane->entries);
	free(pane->selected);
	free(pane->rows);
	free(pane->filter);
	*pane = (struct pane){0};
}

void pane_move(struct pane *pane, long rows)
{
	const long last = (long)pane->row_count - 1;
	const long wanted = (long)pane->cursor + MIN_OF(rows, last + 1);

	pane->cursor = (size_t)MAX_OF(MIN_OF(wanted, last), 0);
}

void pane_scroll(struct pane *pane, size_t height)
{
	if (height == 0)
		return;
	pane->top = MIN_OF(pane->top, pane->row_count - MIN_OF(pane->row_count, height));
	pane->top = MIN_OF(pane->top, pane->cursor);
	if (pane->cursor >= pane->top + height)
		pane->top = pane->cursor - height + 1;
}

const struct listing_entry *pane_current(const struct pane *pane)
{
	return pane->row_count > 0 ? pane->rows[pane->cursor] : NULL;
}

bool pane_is_selected(const struct pane *pane, const struct listing_entry *entry)
{
	return pane->selected[entry - pane->entries.items];
}

void pane_toggle(struct pane *pane, const struct listing_entry *entry)
{
	bool *selected = &pane->selected[entry - pane->entries.items];

	*selected = !*selected;
	pane->selected_count = *selected ? pane->selected_count + 1 : pane->selected_count - 1;
}

void pane_clear_selection(struct pane *pane)
{
	for (size_t i = 0; i < pane->entries.count; i++)
		pane->selected[i] = false;
	pane->selected_count = 0;
}

void pane_chosen(const struct pane *pane, struct strlist *paths)
{
	for (size_t i = 0; i < pane->row_count; i++)
		if (pane->selected_count > 0 ? pane_is_selected(pane, pane->rows[i])
					     : i == pane->cursor)
			strlist_take(paths, path_join(pane->path, pane->rows[i]->path));
}

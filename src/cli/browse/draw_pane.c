/* One pane: its path, its rows and its totals. */
#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/cli/browse/draw.h"
#include "ccsync/cli/commands/files/columns.h"

enum { MARK_WIDTH = 2, SIZE_WIDTH = 8, TIME_WIDTH = 17, NAME_WIDTH_MIN = 22 };

static const struct {
	const char *sign, *meaning;
	enum ink ink;
} mark_looks[MARK_COUNT] = {
	[MARK_NONE] = {" ", NULL, INK_PLAIN},
	[MARK_REMOTE_ONLY] = {">", "only on the cluster", INK_CYAN},
	[MARK_EDITED] = {"E", "edited there", INK_YELLOW},
	[MARK_CHANGED] = {"M", "changed here", INK_GREEN},
	[MARK_CONFLICT] = {"!", "conflict", INK_RED},
};

void draw_legend(struct draw_area area)
{
	for (enum mark mark = MARK_CONFLICT; mark > MARK_NONE; mark--) {
		const size_t width = MARK_WIDTH + fit_width(mark_looks[mark].meaning);

		if (area.column + width > area.width)
			return;
		draw_text((struct draw_area){area.row, area.column, 1, MARK_WIDTH},
			(struct pen){mark_looks[mark].ink, .bold = true}, mark_looks[mark].sign,
			FIT_CLIP);
		draw_text((struct draw_area){area.row, area.column + MARK_WIDTH, 1,
				  width - MARK_WIDTH},
			(struct pen){0}, mark_looks[mark].meaning, FIT_CLIP);
		area.column += width + 2;
	}
}

static char *details_of(const struct entry *entry, size_t width)
{
	const bool sized = entry->stamp.type == ENTRY_FILE;
	struct buf text = {0};

	if (width >= MARK_WIDTH + SIZE_WIDTH + NAME_WIDTH_MIN / 2)
		buf_printf(
			&text, "%*s", SIZE_WIDTH, sized ? text_size(entry->stamp.size).text : "");
	if (width >= MARK_WIDTH + SIZE_WIDTH + TIME_WIDTH + NAME_WIDTH_MIN)
		buf_printf(&text, "%*s", TIME_WIDTH, columns_time(&entry->stamp).text);
	return buf_detach(&text);
}

static void draw_row(
	const struct browser *browser, enum side side, size_t number, struct draw_area at)
{
	const struct pane *pane = &browser->panes[side];
	const struct entry *entry = pane->rows[number];
	const enum mark mark = browser_mark(browser, side, entry);
	const bool folder = entry->stamp.type == ENTRY_FOLDER;
	const bool selected = pane_is_selected(pane, entry);
	const bool current = number == pane->cursor;
	const struct pen pen = {
		.ink = selected  ? INK_YELLOW
			: folder ? INK_BLUE
				 : INK_PLAIN,
		.bold = selected || folder,
		.reverse = current && side == browser->active,
		.underline = current && side != browser->active,
	};
	char *name = xasprintf("%c%s%s%s", selected ? '*' : ' ', entry->path,
		entry->link != NULL ? "@" : "", folder ? "/" : "");
	char *details = details_of(entry, at.width);
	const size_t details_width = fit_width(details), name_width = at.width - 1 - details_width;

	draw_text((struct draw_area){at.row, at.column, 1, 1},
		(struct pen){mark_looks[mark].ink, .bold = true}, mark_looks[mark].sign, FIT_CLIP);
	draw_text(
		(struct draw_area){at.row, at.column + 1, 1, name_width}, pen, name, FIT_KEEP_ENDS);
	draw_text((struct draw_area){at.row, at.column + 1 + name_width, 1, details_width}, pen,
		details, FIT_CLIP);
	free(details);
	free(name);
}

static void draw_title(const struct browser *browser, enum side side, struct draw_area at)
{
	const struct browser_side *own = &browser->sides[side];
	const char *path =
		browser->panes[side].path != NULL ? browser->panes[side].path : own->loading;
	const char *in_home = path_below(path, own->home);
	const struct pen pen = {.bold = true, .reverse = side == browser->active};
	char *label = xasprintf("%s: ", own->label);
	char *shown = in_home != NULL ? path_join("~", in_home) : xstrdup(path);
	const size_t label_width = MIN_OF(fit_width(label), at.width / 2);

	draw_text((struct draw_area){at.row, at.column, 1, label_width}, pen, label, FIT_KEEP_ENDS);
	draw_text((struct draw_area){at.row, at.column + label_width, 1, at.width - label_width},
		pen, shown, FIT_KEEP_TAIL);
	free(shown);
	free(label);
}

static void draw_totals(const struct browser *browser, enum side side, struct draw_area at)
{
	const struct pane *pane = &browser->panes[side];
	const struct entry *current = pane_current(pane);
	struct buf text = {0};

	buf_printf(&text, "%zu of %zu", pane->cursor + (current != NULL), pane->row_count);
	if (browser->sides[side].loading != NULL)
		buf_add_text(&text, ", loading");
	if (pane->selected_count > 0)
		buf_printf(&text, ", %zu selected", pane->selected_count);
	if (pane->filter != NULL)
		buf_printf(&text, ", filter %s", pane->filter);
	else if (pane->row_count < pane->entries.count)
		buf_printf(&text, ", %zu hidden", pane->entries.count - pane->row_count);
	if (current != NULL && current->link != NULL)
		buf_printf(&text, ", -> %s", current->link);
	draw_text(at, (struct pen){INK_CYAN}, buf_string(&text), FIT_KEEP_ENDS);
	buf_free(&text);
}

void draw_pane(struct browser *browser, enum side side, struct draw_area area)
{
	struct pane *pane = &browser->panes[side];
	struct draw_area line = area;

	browser->page = area.height - 2;
	pane_scroll(pane, browser->page);
	draw_title(browser, side, line);
	for (size_t i = 0; i < browser->page && pane->top + i < pane->row_count; i++) {
		line.row = area.row + 1 + i;
		draw_row(browser, side, pane->top + i, line);
	}
	line.row = area.row + area.height - 1;
	draw_totals(browser, side, line);
}

/* One folder as the browser shows it: order, filter, cursor and selection. */
#pragma once

#include "ccsync/base/strlist.h"
#include "ccsync/tree/listing.h"

enum pane_order { PANE_BY_NAME, PANE_BY_TIME, PANE_BY_SIZE, PANE_ORDER_COUNT };

struct pane {
	char *path;             /* absolute, with links as they were walked; NULL until loaded */
	struct listing entries; /* sorted by name */
	bool *selected;         /* for each entry */
	size_t selected_count;
	const struct listing_entry **rows; /* those that pass the filter, folders first */
	size_t row_count, cursor, top;
	char *filter; /* or NULL */
	enum pane_order order;
	bool show_hidden;
};

/*
 * Takes over `entries`. If the folder is the same as before, the filter, the selection and the
 * cursor stay. The cursor goes to the name `focus`, unless that is NULL.
 */
void pane_load(struct pane *pane, const char *path, struct listing *entries, const char *focus);
void pane_free(struct pane *pane);

/* Works out the rows anew, after a change to the order or to `show_hidden`. */
void pane_arrange(struct pane *pane);
/* Shows names that hold the text or match it as a pattern, in any case. "" shows all. */
void pane_filter(struct pane *pane, const char *text);

void pane_move(struct pane *pane, long rows);
/* Moves `top` as little as will bring the cursor into view. */
void pane_scroll(struct pane *pane, size_t height);
/* NULL if there are no rows. */
const struct listing_entry *pane_current(const struct pane *pane);

bool pane_is_selected(const struct pane *pane, const struct listing_entry *entry);
void pane_toggle(struct pane *pane, const struct listing_entry *entry);
void pane_clear_selection(struct pane *pane);
/* Adds the whole paths of the selected rows, or else of the current one. */
void pane_chosen(const struct pane *pane, struct strlist *paths);

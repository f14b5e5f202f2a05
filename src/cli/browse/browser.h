/*
 * The browser's state. Keys and finished tasks change it, and it asks for work by leaving tasks in
 * its outbox. It touches no terminal, disk or link.
 */
#pragma once

#include "cli/browse/task.h"

enum browser_mode {
	BROWSER_PANES,
	BROWSER_HELP,
	BROWSER_VIEW,
	BROWSER_CONFIRM, /* `pending`, or quitting if there is none */
	/* These take a line of text. */
	BROWSER_FILTER,
	BROWSER_GO,
	BROWSER_MKDIR,
	BROWSER_RENAME,
};

/* One side, apart from its pane. The caller sets the three borrowed strings. */
struct browser_side {
	const char *label, *home;
	const char *project; /* the project's folder on this side, or NULL */
	char *loading;       /* the folder that is on its way, or NULL */
	unsigned serial;     /* of the latest listing that was asked for */
};

struct browser_message {
	char *text; /* not escaped */
	bool bad;
};

struct browser {
	struct browser_side sides[SIDE_COUNT];
	struct pane panes[SIDE_COUNT];
	enum side active;
	size_t page; /* rows on the screen; whoever draws sets it */

	enum browser_mode mode;
	char *question;
	struct buf input;
	struct browse_task *pending; /* what the question is about */
	struct {
		struct browser_message *items; /* since the last key */
		size_t count, capacity;
	} messages;

	struct viewer viewer;
	char *viewed; /* its path, on the active side */
	unsigned view_serial;
	bool reading;

	struct differences differences;
	struct listing counterparts; /* the local folder that matches the remote pane's */
	bool comparing, differences_stale;
	size_t long_tasks; /* copies, removals and saves that have not finished */

	/* For the caller to act on. */
	struct task_queue outbox;
	struct browse_task *to_edit; /* give it to browser_edited once the editor has run */
	bool cancel, quit;
};

/* Asks for the first two folders. */
void browser_start(struct browser *browser, const char *const paths[SIDE_COUNT]);
void browser_free(struct browser *browser);

/* Call it about once a second. */
void browser_tick(struct browser *browser);
/* These take over the task. */
void browser_finished(struct browser *browser, struct browse_task *task);
void browser_edited(struct browser *browser, struct browse_task *task, bool editor_succeeded);
PRINTF_LIKE(3, 4) void browser_say(struct browser *browser, bool bad, const char *format, ...);

enum difference browser_difference(
	const struct browser *browser, enum side side, const struct listing_entry *entry);

/* Asks for a folder's listing. The cursor will go to the name `focus`, unless that is NULL. */
void browser_open(struct browser *browser, enum side side, const char *path, const char *focus);
void browser_refresh(struct browser *browser, enum side side, const char *focus);
/* Asks how the two sides of the project differ now. */
void browser_compare(struct browser *browser);
/* Takes over the task. */
void browser_submit(struct browser *browser, struct browse_task *task);
/* Asks for what the viewer lacks, or with `anyway` for its range as it is now. */
void browser_read(struct browser *browser, bool anyway);
void browser_close_viewer(struct browser *browser);
void browser_clear_messages(struct browser *browser);

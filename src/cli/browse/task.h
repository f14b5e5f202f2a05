/* Work that may wait for a disk or the link, and so is never done by the thread that draws. */
#pragma once

#include "ccsync/files/remote_edit.h"
#include "ccsync/ops/files/endpoints.h"
#include "cli/browse/differences.h"
#include "cli/browse/pane.h"
#include "cli/browse/viewer.h"

enum task_kind {
	TASK_LIST,    /* `path`; and `other`, if set, is the local folder that matches it */
	TASK_READ,    /* `range` of `path` */
	TASK_MKDIR,   /* `path` */
	TASK_RENAME,  /* `paths` to `path` */
	TASK_REMOVE,  /* `paths` */
	TASK_COPY,    /* `paths` into the folder `path` on the other side */
	TASK_COMPARE, /* the project with its destination */
	TASK_FETCH,   /* a local copy of `path`, to be edited */
	TASK_SAVE,    /* `edit` back to `path` */
};

/* Owns all that it points to. */
struct browse_task {
	struct browse_task *next;
	enum task_kind kind;
	enum side side;
	unsigned serial; /* tells the answer to the latest request from earlier ones */
	char *path, *other;
	char *focus;         /* the name to put the cursor on afterwards, or NULL */
	const char *project; /* borrowed: the folder whose trash gets what is lost, or NULL */
	struct strlist paths;
	struct viewer_range range;
	struct remote_edit edit;
	/* Results. */
	bool ok;
	struct error err;
	char *summary; /* or NULL */
	struct listing entries, counterparts;
	struct buf data;
	uint64_t size;
	struct differences differences;
};

/* `path` may be NULL. */
struct browse_task *task_new(enum task_kind kind, enum side side, const char *path);
void task_free(struct browse_task *task);

/* First in, first out. */
struct task_queue {
	struct browse_task *first, *last;
};

void task_queue_add(struct task_queue *queue, struct browse_task *task);
/* NULL if it is empty. */
struct browse_task *task_queue_take(struct task_queue *queue);
void task_queue_free(struct task_queue *queue);

/* Fills in the results. The endpoint's remote may be NULL unless task_needs_remote. */
void task_perform(struct browse_task *task, const struct endpoint *endpoint, struct meter meter);
bool task_needs_remote(const struct browse_task *task);

/*
 * What is cached of a destination may be a day old, so each push checks whether a link now stands
 * on the way to it, or to a folder that is named. The request is sent along with the push's first
 * one; only a link that is found costs a round trip.
 */
#pragma once

#include "ccsync/base/text.h"
#include "ccsync/storage/context.h"
#include "ccsync/tree/tree.h"

struct link_check {
	const struct storage_context *storage;
	const struct strlist *named; /* paths in the project, or NULL */
	struct short_text *brief;    /* as for write_check_before_push */
	char *absolute; /* the destination without links, while an answer is awaited; or NULL */
	const char *resolved; /* the same, as a path of `tree` */
	struct tree *tree;    /* NULL unless an answer is awaited */
	struct listing folders;
};

/* Call it after write_check_before_push, and follow it with link_check_wait even if it fails. */
bool link_check_send(struct link_check *check, struct error *err);
/* Warns of a link to scratch and refuses one to nearline. Does nothing if nothing was sent. */
bool link_check_wait(struct link_check *check, struct error *err);

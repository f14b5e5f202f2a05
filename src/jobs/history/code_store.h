/*
 * Content by its hash, each kept once, in the project's .ccsync/history/. It is only ever added to,
 * so reading needs no lock. docs/internals/formats.md describes the two files.
 */
#pragma once

#include "ccsync/base/error.h"
#include "ccsync/base/hash.h"

struct code_store;

enum code_store_access { CODE_STORE_READ, CODE_STORE_WRITE };

/* A store that does not exist is empty. Close it even after a failure. */
bool code_store_open(struct code_store **store, const char *root, enum code_store_access access,
	struct error *err);
/* What was added since the last code_store_save is dropped. */
void code_store_close(struct code_store *store);

bool code_store_has(const struct code_store *store, struct hash hash);
/* Replaces `content`. False if it is not saved there, or is damaged. */
bool code_store_get(const struct code_store *store, struct hash hash, struct buf *content);

/* Adds the content, in place of any that has its hash. */
bool code_store_add(struct code_store *store, const struct buf *content, struct error *err);
bool code_store_save(struct code_store *store, struct error *err);
/* When something was last saved, as a file's time in nanoseconds; or 0. */
int64_t code_store_saved_ns(const struct code_store *store);

/*
 * What runs that did not finish had meant to write to one tree. It lets the next run resume their
 * temporary files, sweep them away, and know content that arrived as its own.
 */
#pragma once

#include "ccsync/tree/tree.h"

struct journal;

/* Reads the file if there is one. The caller makes sure that nobody else is using it. */
bool journal_open(struct journal **journal, const char *path, struct error *err);
/* Forgets all that is settled, once the caller has stored the outcome of its transfer. */
bool journal_settle(struct journal *journal, struct error *err);
void journal_free(struct journal *journal);

/* The command table as a manual page and as docs/reference/commands.md. */
#pragma once

#include "ccsync/base/buf.h"
#include "cli/command.h"

/* How one format writes each part. In all texts but `literal`, backticks mark what is typed. */
struct manual_format {
	void (*begin)(struct buf *out, const struct command *const *table);
	void (*section)(struct buf *out, const char *title);
	void (*command)(struct buf *out, const char *name, const char *synopsis);
	void (*paragraphs)(struct buf *out, const char *text);
	/* Starts a list of terms; `heading` says what they are. */
	void (*list)(struct buf *out, const char *heading);
	void (*term)(struct buf *out, const char *literal, const char *meaning);
	void (*examples)(struct buf *out, const struct command_example *examples);
};

extern const struct manual_format manual_roff, manual_markdown;

void manual_write(
	struct buf *out, const struct manual_format *format, const struct command *const *table);

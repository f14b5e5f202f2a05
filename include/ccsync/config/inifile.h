/* INI files, for the settings and the site profiles. */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"
#include "ccsync/base/strlist.h"

enum { INIFILE_BYTES_MAX = 1 << 20, INIFILE_VERSION = 1 };

struct inifile_item {
	const char *origin;  /* the file's name, for messages */
	const char *section; /* "" before the first heading */
	const char *key;     /* in lower case, with underscores for dashes and spaces */
	const char *value;   /* without quotes or a comment */
	unsigned line, section_line;
};

struct inifile {
	struct inifile_item *items; /* in the file's order */
	size_t count, capacity;
	struct arena strings;
};

/* Checks and drops the key `version`. Every error is an ERROR_USAGE that names the line. */
bool inifile_parse(struct inifile *file, const char *origin, const char *text, struct error *err);
/* Appends the file's text, or nothing if it is missing. Refuses what is not text. */
bool inifile_read(struct buf *text, const char *path, struct error *err);
void inifile_free(struct inifile *file);

/* The item with the line number of its heading, for an error about the section. */
struct inifile_item inifile_heading(const struct inifile_item *item);
/* Sets "FILE, line N: ...". Returns false, like all the errors below. */
PRINTF_LIKE(4, 5)
bool inifile_error(const struct inifile_item *item, struct error *err, const char *hint,
	const char *format, ...);
/* Puts the file and line before the message that `err` has. */
bool inifile_locate(const struct inifile_item *item, struct error *err);
bool inifile_repeated(
	const struct inifile_item *item, const struct inifile_item *first, struct error *err);
/* Says that `word` is no known `what`, and suggests or lists the choices. */
bool inifile_unknown(const struct inifile_item *item, const char *what, const char *word,
	const char *const *choices, size_t count, struct error *err);

/* The position of the item's key, or of its value, among the choices. */
bool inifile_key(const struct inifile_item *item, const char *const *keys, size_t count,
	size_t *index, struct error *err);
bool inifile_choice(const struct inifile_item *item, const char *const *choices, size_t count,
	size_t *index, struct error *err);
bool inifile_flag(const struct inifile_item *item, bool *flag, struct error *err);
/* The opposite of the flag, for a setting that is on by default. */
bool inifile_flag_off(const struct inifile_item *item, bool *off, struct error *err);
bool inifile_number(
	const struct inifile_item *item, unsigned max, unsigned *number, struct error *err);
/* Replaces the list with the value's words, which spaces or commas separate. */
void inifile_words(const struct inifile_item *item, struct strlist *words);

/* Appends "key = value", quoted if need be, without a line break. The value has no controls. */
void inifile_write(struct buf *out, const char *key, const char *value);

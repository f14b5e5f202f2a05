/* What a batch script asks of Slurm, and which paths it names. Nothing here does I/O. */
#pragma once

#include "ccsync/base/strlist.h"

/* Slurm's own default limit. */
enum { SCRIPT_BYTES_MAX = 4 << 20 };

enum script_flaw {
	SCRIPT_SOUND,
	SCRIPT_NOT_TEXT, /* a NUL byte, as UTF-16 has */
	SCRIPT_BYTE_ORDER_MARK,
	SCRIPT_CARRIAGE_RETURNS,
	SCRIPT_NO_INTERPRETER,
};

/*
 * A path is absolute, relative to the folder in which the job starts, or starts with ~ or with a
 * variable. Variables that the script sets once are filled in, and the others stay as $NAME.
 */
struct script_paths {
	struct strlist writes;   /* the targets of > and >> */
	struct strlist folders;  /* those that they lie in, unless the script makes them itself */
	struct strlist visits;   /* the targets of cd */
	struct strlist mentions; /* every other word that could be a path */
};

struct script {
	enum script_flaw flaw;
	struct strlist directives; /* the words of its #SBATCH lines, as options for sbatch */
	size_t ignored_line;       /* of the first directive that Slurm will not see, or 0 */
	struct script_paths paths; /* only for a shell script */
};

void script_parse(struct script *script, const char *text, size_t len);
void script_free(struct script *script);

/* Adds what these shell commands name. */
void script_scan_commands(struct script_paths *paths, const char *text);
/* True if a shell would take the path as it stands. */
bool script_path_is_plain(const char *path);

/* What a batch script asks of Slurm, and which paths it names. Nothing here does I/O. */
#pragma once

#include "ccsync/jobs/shell/script_paths.h"

/* Slurm's own default limit. */
enum { BATCH_SCRIPT_BYTES_MAX = 4 << 20 };

enum batch_script_flaw {
	BATCH_SCRIPT_OK,
	BATCH_SCRIPT_NOT_TEXT, /* a NUL byte, as UTF-16 has */
	BATCH_SCRIPT_BYTE_ORDER_MARK,
	BATCH_SCRIPT_CARRIAGE_RETURNS,
	BATCH_SCRIPT_NO_INTERPRETER,
};

struct batch_script {
	enum batch_script_flaw flaw;
	char *text;                /* all of it; NULL if no script was parsed */
	struct strlist directives; /* the words of its #SBATCH lines, as options for sbatch */
	size_t ignored_line;       /* of the first directive that Slurm will not see, or 0 */
	struct script_paths paths; /* only for a shell script */
};

void batch_script_parse(struct batch_script *script, const char *text, size_t len);
void batch_script_free(struct batch_script *script);

/* Adds the words of a directive's line: quotes group, a backslash escapes, and a # ends it. */
void batch_script_split(struct strlist *words, const char *line);

/* Adds the paths that these shell commands name, such as those of --wrap. */
void batch_script_scan(struct batch_script *script, const char *commands);

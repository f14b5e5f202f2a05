/* What a batch script asks of Slurm, and which paths it names. Nothing here does I/O. */
#pragma once

#include "ccsync/jobs/shell/script_paths.h"

/* Slurm's own default limit. */
enum { SCRIPT_BYTES_MAX = 4 << 20 };

enum script_flaw {
	SCRIPT_SOUND,
	SCRIPT_NOT_TEXT, /* a NUL byte, as UTF-16 has */
	SCRIPT_BYTE_ORDER_MARK,
	SCRIPT_CARRIAGE_RETURNS,
	SCRIPT_NO_INTERPRETER,
};

struct script {
	enum script_flaw flaw;
	struct strlist directives; /* the words of its #SBATCH lines, as options for sbatch */
	size_t ignored_line;       /* of the first directive that Slurm will not see, or 0 */
	struct script_paths paths; /* only for a shell script */
};

void script_parse(struct script *script, const char *text, size_t len);
void script_free(struct script *script);

/* Adds the paths that these shell commands name, such as those of --wrap. */
void batch_script_scan(struct script *script, const char *commands);

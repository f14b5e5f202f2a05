/* Writes the checks as shell commands, and reads what they print. */
#include "jobs/submit/last_checks.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/logs/paths.h"
#include "ccsync/jobs/slurm/log_pattern.h"
#include "jobs/shell/lexer.h"
#include "jobs/submit/folders.h"

#define WARNING "ccsync-warning "
#define REFUSAL "ccsync-refusal "
#define HINT "ccsync-hint "

/* The last two lines serve logs that the login's variables name, which the laptop cannot see. */
static const char functions[] =
	"ccsync_refuse() { printf '%s\\n' \"" REFUSAL "$1\" \"" HINT "$2\"; exit 1; }\n"
	"ccsync_no_log() { ccsync_refuse \"Slurm could not write its log, since $1\" 'give "
	"--output and --error a file in a folder that you can write to'; }\n"
	"ccsync_log_folder() { [ -w \"$1\" ] && [ -x \"$1\" ] || ccsync_no_log \"you may not write "
	"in $1\"; }\n"
	"ccsync_log() { if [ -d \"$1\" ]; then ccsync_no_log \"$1 is a folder\"\n"
	"elif [ -e \"$1\" ]; then [ -w \"$1\" ] || ccsync_no_log \"you may not write to $1\"\n"
	"elif [ -L \"$1\" ]; then [ -w \"$(dirname \"$(readlink -m \"$1\")\")\" ] || ccsync_no_log "
	"\"$1 is a symlink to $(readlink \"$1\"), which cannot be made\"\n"
	"else ccsync_log_folder \"${1%/*}/\"; fi; }\n"
	"ccsync_input() { [ -r \"$1\" ] || ccsync_refuse \"Slurm could not read its input, $1\" "
	"'give --input a file that is on the cluster'; }\n"
	"ccsync_enters() { [ -d \"$1\" ] || printf '%s\\n"
	"' \"" WARNING "the job changes to $1, which the cluster lacks\"; }\n"
	"ccsync_writes() { [ -d \"$1\" ] || command mkdir -p -- \"$1\" 2>/dev/null || printf "
	"'%s\\n' "
	"\"" WARNING "the job writes in $1, which cannot be made\"; }\n"
	"ccsync_named() { case ${1%/*} in \"$1\"|*[%~\\$]*|'') ;; *) ccsync_writes \"${1%/*}\";; "
	"esac; }\n"
	"ccsync_named \"${SBATCH_OUTPUT-}\"; ccsync_named \"${SBATCH_ERROR-}\"\n";

/* A site may set --export through this variable, which the laptop cannot see. */
static const char export_commit[] =
	"case ${SBATCH_EXPORT-} in ''|ALL|all|ALL,*|all,*|NIL|nil) ;;\n"
	"NONE|none) SBATCH_EXPORT=CCSYNC_GIT_COMMIT,CCSYNC_GIT_DIRTY;;\n"
	"*) SBATCH_EXPORT=$SBATCH_EXPORT,CCSYNC_GIT_COMMIT,CCSYNC_GIT_DIRTY;; esac\n";

/* Frees the path. */
static void add_check(struct strlist *lines, const char *function, char *path)
{
	char *word = text_quote(path), *line = xasprintf("%s %s\n", function, word);

	/* The tasks of an array mostly share a folder. */
	if (lines->count == 0 || strcmp(lines->items[lines->count - 1], line) != 0)
		strlist_add(lines, line);
	free(line);
	free(word);
	free(path);
}

static void add_log(struct strlist *lines, const struct job *job, const struct job_task *task,
	enum job_stream stream)
{
	const struct pattern_values values = log_paths_values(job, task);
	char *name = pattern_expand(job->patterns[stream], &values);

	if (name != NULL)
		add_check(lines, "ccsync_log", path_from(job->folder, name));
	else
		add_check(lines, "ccsync_log_folder", folders_of_log(job, task, stream));
	free(name);
}

/* These have another value in the job than in the login. */
static bool differs_in_job(const char *name)
{
	return strstr(name, "TMP") != NULL || strstr(name, "PWD") != NULL ||
		text_starts_with(name, "SLURM") || name[0] == '_' || name[0] <= '9';
}

/* The path below the variable, as one shell word; NULL if it has a pattern or another variable. */
static char *quote_rest(const char *rest, const char *user)
{
	char *path = script_paths_with_user(rest, user);
	char *word = script_paths_is_plain(path) ? text_quote(path) : NULL;

	free(path);
	return word;
}

/* For a path that starts with ~, or with a variable which holds a folder, or that has $USER. */
static void add_script_path(struct strlist *lines, const char *function, const char *path,
	const struct submission *s, const struct job *job)
{
	const bool home = path_below(path, "~") != NULL;
	const bool variable = path[0] == '$' && path_below(path, "$USER") == NULL;
	const size_t len = variable ? lexer_name_len(path + 1) : 0;
	char *name = home ? xstrdup("HOME") : xstrndup(path + 1, len);
	char *rest = quote_rest(home || variable ? path + 1 + len : path, job->user);

	if (rest != NULL && (home || variable) && !differs_in_job(name)) {
		strlist_take(lines,
			xasprintf("case ${%s-} in /*) %s \"$%s\"%s;; esac\n", name, function, name,
				rest));
	} else if (rest != NULL && !home && !variable && !script_paths_is_plain(path) &&
		!folders_is_on_the_node(path)) {
		char *whole = script_paths_with_user(path, job->user);

		add_check(lines, function, path_from(s->work, whole));
		free(whole);
	}
	free(rest);
	free(name);
}

/* git looks upwards for a repository, so a job in a snapshot finds the destination's too. */
static void add_git_check(struct strlist *lines, const char *destination, const char *commit)
{
	char *path = path_join(destination, ".git"), *word = text_quote(path);
	char *wanted = text_quote(commit);

	strlist_take(lines,
		xasprintf("ccsync_git=%s%s\n"
			  "[ -e \"$ccsync_git\" ] && "
			  "ccsync_head=$(command git rev-parse -q --verify HEAD 2>/dev/null) && "
			  "[ \"$ccsync_head\" != %s ] && printf '%%s\\n' \"" WARNING
			  "$ccsync_git is not pushed, so git in the job would report the wrong "
			  "commit, "
			  "$ccsync_head; \\$CCSYNC_GIT_COMMIT has the right one\"\n",
			path[0] == '/' ? "" : "\"$HOME\"/", word, wanted));
	free(wanted);
	free(word);
	free(path);
}

char *last_checks_script(
	const struct submission *s, const struct job *job, const struct strlist *warned_of)
{
	const struct script_paths *paths = &s->text.paths;
	const char *input = sbatch_input(&s->asked);
	struct strlist lines = {0};

	strlist_add(&lines, functions);
	for (enum job_stream stream = JOB_STREAM_OUT; stream < JOB_STREAM_COUNT; stream++)
		for (size_t i = 0; log_paths_has_stream(job, stream) && i < job->tasks.count; i++)
			add_log(&lines, job, &job->tasks.items[i], stream);
	if (input != NULL)
		add_check(&lines, "ccsync_input", path_from(s->work, input));
	for (size_t i = 0; i < paths->expected.count; i++)
		if (!strlist_has(warned_of, paths->expected.items[i]))
			add_script_path(&lines, "ccsync_enters", paths->expected.items[i], s, job);
	for (size_t i = 0; i < paths->folders.count; i++)
		add_script_path(&lines, "ccsync_writes", paths->folders.items[i], s, job);
	if (s->code.commit != NULL) {
		add_git_check(&lines, job->parts.destination, s->code.commit);
		strlist_add(&lines, export_commit);
	}

	char *script = strlist_join(&lines, "");
	strlist_free(&lines);
	return script;
}

bool last_checks_read(struct buf *output, struct error *err)
{
	struct buf others = {0};
	char *rest = buf_string(output);
	bool ok = true;

	for (const char *line; (line = text_next_line(&rest)) != NULL;) {
		if (text_starts_with(line, WARNING))
			log_warning("%s", line + strlen(WARNING));
		else if (text_starts_with(line, REFUSAL))
			ok = error_set(err, ERROR_FAILED, NULL, "the job was not submitted: %s",
				line + strlen(REFUSAL));
		else if (!ok && text_starts_with(line, HINT))
			(void)error_hint(err, "%s", line + strlen(HINT));
		else
			buf_printf(&others, "%s\n", line);
	}
	buf_free(output);
	*output = others;
	return ok;
}

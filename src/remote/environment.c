/* A login shell can take seconds, so its result is kept while its files are the same. */
#include "remote/environment.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/base64.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "remote/exec.h"
#include "remote/script.h"

#define FINGERPRINT "\"$(" SCRIPT_PRINT_START_UP_FILES " | cksum)\""

/* For changes in the files that those read in turn. */
enum { CAPTURE_SECONDS = 30 * 60 };

struct environment {
	char *fingerprint;
	struct strlist changes; /* to the helper's own, as for process_spec */
};

static void environment_free(struct environment *environment)
{
	free(environment->fingerprint);
	strlist_free(&environment->changes);
	*environment = (struct environment){0};
}

/* The time, the fingerprint, and the changes. */
static bool decode(struct environment *environment, const struct buf *raw)
{
	struct reader r = reader_of(raw);
	const char *text = NULL;
	int64_t captured = 0;

	if (!reader_i64(&r, &captured) || !reader_text(&r, &text) ||
		clock_wall_seconds() - captured > CAPTURE_SECONDS)
		return false;
	environment->fingerprint = xstrdup(text);
	while (reader_text(&r, &text))
		strlist_add(&environment->changes, text);
	return true;
}

static bool recall(struct host *host, struct environment *environment)
{
	char *note = ssh_recall(host->connection, "environment");
	struct buf raw = {0};

	base64_decode(&raw, note != NULL ? note : "");

	const bool ok = decode(environment, &raw);
	buf_free(&raw);
	free(note);
	return ok;
}

/*
 * A new session reads the start-up files as they are now. Where the server allows none, the helper
 * starts the shell as sshd would; bash reads ~/.bashrc then only if it is the outermost.
 */
bool environment_ask(struct host *host, struct helper *helper, const char *script,
	struct process_result *login, struct error *err)
{
	char *command = script_command_in_login(script);
	const char *const argv[] = {
		"/bin/sh", "-c", "unset SHLVL; exec \"$SHELL\" -c \"$0\"", command, NULL};
	const bool ok = exec_capture(host, command, NULL, login, err) ||
		(err->kind == ERROR_FAILED && helper != NULL &&
			helper_run(helper, &(struct process_spec){.argv = argv}, NULL, login, err));

	free(command);
	return ok;
}

/* Unsets all of the helper's variables, and sets the login's. */
static void encode(struct buf *raw, const char *fingerprint, struct reader own, struct reader login)
{
	const char *variable = NULL;

	buf_u64(raw, (uint64_t)clock_wall_seconds());
	buf_text(raw, fingerprint);
	while (reader_text(&own, &variable)) {
		buf_add(raw, variable, strcspn(variable, "="));
		buf_u8(raw, 0);
	}
	while (reader_text(&login, &variable))
		buf_text(raw, variable);
}

static bool capture(struct host *host, struct helper *helper, struct environment *environment,
	struct error *err)
{
	static const char *const argv[] = {"/usr/bin/env", "-0", NULL};
	static const char script[] =
		SCRIPT_SAY(FINGERPRINT) "\nunset CCSYNC_SCRIPT CCSYNC_GROUP\nexec /usr/bin/env -0";
	struct process_result own = {0}, login = {0};
	struct buf raw = {0};
	bool ok = helper_run(helper, &(struct process_spec){.argv = argv}, NULL, &own, err) &&
		environment_ask(host, helper, script, &login, err);
	char *fingerprint = script_take_header(&login.out);

	ok = ok && exec_check_header(host, fingerprint, NULL, &login, err);
	if (ok) {
		encode(&raw, fingerprint, reader_of(&own.out), reader_of(&login.out));

		char *note = base64_encode(raw.data, raw.len);
		ssh_note(host->connection, "environment", note);
		(void)decode(environment, &raw);
		free(note);
	}
	free(fingerprint);
	buf_free(&raw);
	process_result_free(&login);
	process_result_free(&own);
	return ok;
}

/* dash would drop the functions that bash exports, such as `module`; bash -p passes them on. */
static void add_shell(struct strlist *argv, const struct strlist *variables)
{
	for (size_t i = 0; i < variables->count; i++) {
		const char *variable = variables->items[i];

		if (text_starts_with(variable, "SHELL=/") && text_ends_with(variable, "/bash")) {
			strlist_add(argv, variable + strlen("SHELL="));
			strlist_add(argv, "--norc");
			strlist_add(argv, "-p");
			return;
		}
	}
	strlist_add(argv, "/bin/sh");
}

/* With `guarded`, the program does not start if the start-up files have changed. */
static bool run_in(struct helper *helper, const struct environment *environment, bool guarded,
	const struct process_spec *spec, const struct buf *input, struct process_result *result,
	struct error *err)
{
	struct strlist argv = {0};
	struct buf script = {0};

	if (guarded)
		buf_add_text(&script,
			"[ " FINGERPRINT
			" = \"$1\" ] || { " SCRIPT_SAY(SCRIPT_STALE) "; exit; }\n");
	script_prepare(&script, spec);
	buf_add_text(&script, "shift; " SCRIPT_HEADER("''") "; exec \"$@\"");
	add_shell(&argv, &environment->changes);
	strlist_add(&argv, "-c");
	strlist_take(&argv, buf_detach(&script));
	strlist_add(&argv, "sh");
	strlist_add(&argv, environment->fingerprint);
	for (const char *const *word = spec->argv; *word != NULL; word++)
		strlist_add(&argv, *word);

	const struct process_spec whole = {.argv = (const char *const *)argv.items,
		.env = (const char *const *)environment->changes.items};
	const bool ok = helper_run(helper, &whole, input, result, err);
	strlist_free(&argv);
	return ok;
}

bool environment_run(struct host *host, struct helper *helper, const struct process_spec *spec,
	const struct buf *input, struct process_result *result, struct error *err)
{
	struct environment environment = {0};
	bool stale = !recall(host, &environment);
	bool ok = stale || run_in(helper, &environment, true, spec, input, result, err);

	if (ok && (stale || strcmp(buf_string(&result->out), SCRIPT_MARK SCRIPT_STALE "\n") == 0)) {
		environment_free(&environment);
		process_result_free(result);
		ok = capture(host, helper, &environment, err) &&
			run_in(helper, &environment, false, spec, input, result, err);
	}
	environment_free(&environment);
	return ok;
}

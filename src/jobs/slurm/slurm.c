/* Runs Slurm's commands, and tells an answer from an outage. */
#include "ccsync/jobs/slurm/slurm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/slurm/figures.h"
#include "ccsync/jobs/slurm/sbatch.h"
#include "jobs/slurm/query.h"

enum { STATUS_NOT_FOUND = 127 };

bool slurm_lost_link(const struct error *err)
{
	return err->kind == ERROR_DISCONNECTED || err->kind == ERROR_CONNECT;
}

static bool run(struct remote *remote, const char *const *argv, struct process_result *result,
	struct error *err)
{
	const struct process_spec spec = {.argv = argv, .env = query_environment};

	return remote_run(remote, &spec, NULL, result, err);
}

static bool run_list(struct remote *remote, const struct strlist *argv,
	struct process_result *result, struct error *err)
{
	return run(remote, (const char *const *)argv->items, result, err);
}

/* No job's name can hold it, and it needs no quoting, which a restricted account lacks. */
static struct short_text new_separator(void)
{
	struct short_text separator;

	(void)snprintf(separator.text, sizeof(separator.text), "@%s:", tree_new_run().text);
	return separator;
}

/* Cuts the next part out of `*rest`. Its status is 1 if it has no end. */
static char *cut_part(char **rest, const char *end, int *status)
{
	char *part = *rest;
	char *mark = strstr(part, end);

	*status = 1;
	if (mark != NULL) {
		*mark = '\0';
		*rest = mark + strlen(end);

		const char *line = text_next_line(rest);
		*status = line != NULL ? (int)(figures_count(line) & 0xff) : 1;
	}
	return part;
}

bool slurm_error(const struct remote *remote, const char *program, struct process_result *result,
	struct error *err)
{
	char *words = text_trim(buf_string(&result->errors));

	if (result->status == STATUS_NOT_FOUND)
		return error_set(err, ERROR_FAILED, "use the cluster's login node, where Slurm is",
			"%s is not on the PATH of a login shell on %s", program,
			remote_label(remote));
	/* A site may list much, and the cause comes last. */
	while (strlen(words) > ERROR_TEXT_MAX - 512 && strchr(words, '\n') != NULL)
		log_plain("%s", text_next_line(&words));

	const bool has_lines = strchr(words, '\n') != NULL;
	(void)error_set(err, ERROR_FAILED, "try again when Slurm answers", "%s failed on %s:%s%s",
		program, remote_label(remote), has_lines ? "\n" : " ",
		words[0] != '\0' ? words : "its output makes no sense");
	err->has_lines = has_lines;
	return false;
}

static void read_queue(const struct remote *remote, char *text, const char *separator,
	struct process_result *result, struct slurm_answer *answer)
{
	struct slurm_part *queue = &answer->queue;

	/* Only the message tells a job that is forgotten from a controller that is down. */
	if (result->status == 0 ? rows_parse_queue(text, separator, &queue->rows)
				: strstr(buf_string(&result->errors), "Invalid job id") != NULL) {
		queue->reply = SLURM_REPLY_GIVEN;
		return;
	}
	queue->rows.count = 0;
	queue->reply = result->status == STATUS_NOT_FOUND ? SLURM_REPLY_NEVER : SLURM_REPLY_DOWN;
	/* This one is quoted within other messages. */
	for (char *c = buf_string(&result->errors); (c = strchr(c, '\n')) != NULL;)
		*c = ' ';
	(void)slurm_error(remote, "squeue", result, &answer->why);
}

static void read_accounting(
	char *text, const char *separator, int status, struct slurm_answer *answer)
{
	struct slurm_part *part = &answer->accounting;
	const bool absent = status == STATUS_NOT_FOUND ||
		(status != 0 &&
			(strstr(text, "storage is disabled") != NULL ||
				strstr(text, "Invalid field") != NULL));
	char *header = strstr(text, "JobID@");

	answer->old_sacct = status == 0 && header != NULL && strstr(header, ":StdOut@") == NULL;
	part->reply = absent ? SLURM_REPLY_NEVER : SLURM_REPLY_DOWN;
	if (status != 0)
		log_verbose("no accounting: %s", text_trim(text));
	else if (header != NULL &&
		rows_parse_accounting(header, separator, &part->rows, &answer->bad_steps))
		part->reply = SLURM_REPLY_GIVEN;
	else
		part->rows.count = 0;
}

static char *keep_output(struct slurm_answer *answer, struct process_result *result)
{
	strlist_take(&answer->texts, buf_detach(&result->out));
	return answer->texts.items[answer->texts.count - 1];
}

static bool ask_in_shell(struct remote *remote, const struct slurm_query *query,
	struct slurm_answer *answer, struct error *err)
{
	const struct short_text separator = new_separator(), end = new_separator();
	char *script = query_script(query, separator.text, end.text);
	struct process_result result = {0};
	const bool ok = run(remote, (const char *[]){"sh", "-c", script, NULL}, &result, err);
	char *rest = keep_output(answer, &result);
	const char *now = text_next_line(&rest);
	char *queue = cut_part(&rest, end.text, &result.status);
	int status = 0;
	char *usage = cut_part(&rest, end.text, &status);
	const bool asked =
		query->accounting == SLURM_ACCOUNTING_YES || strstr(rest, end.text) != NULL;
	char *accounting = cut_part(&rest, end.text, &status);

	answer->now = now != NULL ? figures_time(now) : 0;
	if (ok && query->queue)
		read_queue(remote, queue, separator.text, &result, answer);
	if (ok && query->usage != NULL &&
		!rows_parse_usage(usage, separator.text, &answer->usages, &answer->bad_steps))
		answer->usages.count = 0;
	if (ok && asked)
		read_accounting(accounting, separator.text, status, answer);
	process_result_free(&result);
	free(script);
	return ok;
}

/* As many of the ids, from number `first` on, as one command takes. */
static struct job_ids batch_at(const struct job_ids *ids, size_t first)
{
	return (struct job_ids){
		.items = ids->items + first, .count = MIN_OF(ids->count - first, QUERY_IDS_MAX)};
}

/* Only accounting needs the ids, so all else is asked along with the first batch. */
static bool ask_in_batches(struct remote *remote, const struct slurm_query *query,
	struct slurm_answer *answer, struct error *err)
{
	struct slurm_query part = *query;
	bool ok = true;

	if (query->accounting != SLURM_ACCOUNTING_YES || query->hours > 0 ||
		query->ids->count <= QUERY_IDS_MAX)
		return ask_in_shell(remote, query, answer, err);
	for (size_t first = 0; ok && first < query->ids->count &&
		(first == 0 || answer->accounting.reply == SLURM_REPLY_GIVEN);
		first += QUERY_IDS_MAX) {
		const struct job_ids batch = batch_at(query->ids, first);

		part.ids = &batch;
		answer->accounting.reply = SLURM_REPLY_DOWN;
		ok = ask_in_shell(remote, &part, answer, err);
		part.queue = false;
		part.usage = NULL;
		part.old_sacct = answer->old_sacct;
	}
	return ok;
}

/* A restricted account may run squeue alone, and no setting that would keep long ranges of tasks
 * whole. */
static bool ask_restricted(struct remote *remote, const struct slurm_query *query,
	struct slurm_answer *answer, struct error *err)
{
	const struct short_text separator = new_separator();
	struct process_result result = {0};
	struct strlist argv = {0};

	query_squeue_words(&argv, query, separator.text);
	strlist_add(&argv, "-r");

	const bool ok = run_list(remote, &argv, &result, err);
	if (ok)
		read_queue(remote, keep_output(answer, &result), separator.text, &result, answer);
	process_result_free(&result);
	strlist_free(&argv);
	return ok;
}

bool slurm_ask(struct remote *remote, const struct slurm_query *query, struct slurm_answer *answer,
	struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;

	if (!remote_access(remote, &access, err))
		return false;
	if (access != REMOTE_ACCESS_SHELL)
		answer->accounting.reply = SLURM_REPLY_NEVER;
	if (access == REMOTE_ACCESS_SHELL
			? ask_in_batches(remote, query, answer, err)
			: !query->queue || ask_restricted(remote, query, answer, err))
		return true;
	if (slurm_lost_link(err))
		return false;
	answer->why = *err;
	if (query->queue)
		answer->queue.reply =
			access == REMOTE_ACCESS_SHELL ? SLURM_REPLY_DOWN : SLURM_REPLY_NEVER;
	return true;
}

bool slurm_submit(struct remote *remote, const struct slurm_submission *submission,
	struct process_result *result, struct slurm_answer *answer, struct error *err)
{
	const struct short_text separator = new_separator(), end = new_separator();
	char *submit = query_submit_script(separator.text, end.text, submission);
	char *script = xasprintf("%s%s", submission->before, submit);
	const bool ok = remote_run_in_login(remote, &submission->sbatch, script, result, err);

	if (ok && strstr(buf_string(&result->out), end.text) != NULL) {
		char *rest = keep_output(answer, result);
		int status = 0;

		buf_add_text(&result->out, cut_part(&rest, end.text, &result->status));

		char *rows = cut_part(&rest, end.text, &status);
		if (status == 0 && rows_parse_queue(rows, separator.text, &answer->queue.rows))
			answer->queue.reply = SLURM_REPLY_GIVEN;
		else
			answer->queue.rows.count = 0;
	}
	free(script);
	free(submit);
	return ok;
}

void slurm_answer_free(struct slurm_answer *answer)
{
	free(answer->queue.rows.items);
	free(answer->accounting.rows.items);
	free(answer->usages.items);
	free(answer->bad_steps.items);
	strlist_free(&answer->texts);
	*answer = (struct slurm_answer){0};
}

/* Leaves `out` empty if the command fails or may not be run. */
static bool try_command(struct remote *remote, const char *const *words, const char *cluster,
	struct buf *out, struct error *err)
{
	struct process_result result = {0};
	struct strlist argv = {0};

	query_add_words(&argv, words, cluster);

	const bool ran = run_list(remote, &argv, &result, err);
	if (ran && result.status == 0)
		buf_add(out, result.out.data, result.out.len);
	process_result_free(&result);
	strlist_free(&argv);
	return ran || !slurm_lost_link(err);
}

bool slurm_stored_script(struct remote *remote, const char *cluster, struct job_id id,
	struct buf *script, struct error *err)
{
	const struct short_text job = job_id_text(id);
	const bool ok = try_command(remote, (const char *[]){"sacct", "-B", "-j", job.text, NULL},
		cluster, script, err);
	const char *text = buf_string(script), *start = strstr(text, "\n#!");

	/* A title and a rule come first. */
	buf_consume(script, start != NULL ? (size_t)(start + 1 - text) : script->len);
	return ok;
}

static bool read_config(
	struct remote *remote, const char *cluster, struct buf *text, struct error *err)
{
	return try_command(
		remote, (const char *[]){"scontrol", "show", "config", NULL}, cluster, text, err);
}

/* Leaves `*number` as it is if the setting is not there. */
static void read_setting(struct buf *config, const char *name, uint32_t *number)
{
	const char *setting = strstr(buf_string(config), name);

	if (setting != NULL) {
		setting += strcspn(setting, "0123456789");
		(void)figures_take_number(&setting, number);
	}
}

bool slurm_array_limit(
	struct remote *remote, const char *cluster, uint32_t *tasks, struct error *err)
{
	struct buf config = {0};
	uint32_t size = *tasks, count = *tasks;
	const bool ok = read_config(remote, cluster, &config, err);

	read_setting(&config, "\nMaxArraySize", &size);
	read_setting(&config, "max_array_tasks=", &count);
	*tasks = MIN_OF(*tasks, MIN_OF(size, count));
	buf_free(&config);
	return ok;
}

bool slurm_node_address(struct remote *remote, const char *cluster, const char *node,
	char **address, struct error *err)
{
	struct buf text = {0};
	const bool ok =
		try_command(remote, (const char *[]){"sinfo", "-ahN", "-n", node, "-o", "%o", NULL},
			cluster, &text, err);
	/* With -M, a line that names the cluster comes first. */
	const char *all = text_trim(buf_string(&text)), *end = strrchr(all, '\n');
	const char *last = end != NULL ? end + 1 : all;

	*address = xstrdup(last[0] != '\0' && strchr(last, ' ') == NULL ? last : node);
	buf_free(&text);
	return ok;
}

bool slurm_min_job_age(struct remote *remote, uint32_t *seconds, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;
	struct buf config = {0};
	const bool ok =
		remote_access(remote, &access, err) && read_config(remote, "", &config, err);

	if (access != REMOTE_ACCESS_SHELL ||
		strstr(buf_string(&config), "accounting_storage/slurmdbd") == NULL)
		read_setting(&config, "\nMinJobAge", seconds);
	buf_free(&config);
	return ok;
}

bool slurm_makes_no_folders(struct remote *remote, bool *old, struct error *err)
{
	struct buf text = {0};
	const bool ok =
		try_command(remote, (const char *[]){"sbatch", "--version", NULL}, "", &text, err);

	*old = sbatch_makes_no_folders(buf_string(&text));
	buf_free(&text);
	return ok;
}

bool slurm_ping(struct remote *remote, struct process_result *result, struct error *err)
{
	const char *const argv[] = {"squeue", "-h", "-u", remote_user(remote), NULL};

	return remote_run(remote, &(struct process_spec){.argv = argv}, NULL, result, err);
}

/* Runs a command on some jobs. */
static bool run_on_jobs(struct remote *remote, const char *const *command, const char *cluster,
	const struct strlist *ids, struct error *err)
{
	struct process_result result = {0};
	struct strlist argv = {0};

	query_add_words(&argv, command, cluster);
	for (size_t i = 0; i < ids->count; i++)
		strlist_add(&argv, ids->items[i]);

	/* scancel reports some refusals only in words. */
	const bool ok = run_list(remote, &argv, &result, err) &&
		((result.status == 0 && strstr(buf_string(&result.errors), "error:") == NULL) ||
			slurm_error(remote, command[0], &result, err));
	process_result_free(&result);
	strlist_free(&argv);
	return ok;
}

bool slurm_cancel(
	struct remote *remote, const char *cluster, const struct job_ids *ids, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;
	bool ok = remote_access(remote, &access, err);

	for (size_t first = 0; ok && first < ids->count; first += QUERY_IDS_MAX) {
		const struct job_ids batch = batch_at(ids, first);
		struct strlist words = {0};

		/* Each word is a request to the controller, but only a shell passes brackets. */
		job_ids_words(&words, &batch, access == REMOTE_ACCESS_SHELL);
		ok = run_on_jobs(remote, (const char *[]){"scancel", NULL}, cluster, &words, err);
		strlist_free(&words);
	}
	return ok;
}

bool slurm_release(struct remote *remote, const char *cluster, uint32_t number, struct error *err)
{
	struct strlist words = {0};

	strlist_add(&words, job_id_text(job_id_whole(number)).text);

	const bool ok = run_on_jobs(
		remote, (const char *[]){"scontrol", "release", NULL}, cluster, &words, err);
	strlist_free(&words);
	return ok;
}

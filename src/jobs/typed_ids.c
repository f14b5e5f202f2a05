/* Each ledger has a file that names its last job. Slurm's numbers start again, so they cannot. */
#include "ccsync/jobs/typed_ids.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/path.h"
#include "ccsync/jobs/slurm/sbatch.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/state_file.h"

#define LAST "last"

static const struct state_file_format last_format = {"last job", 1};

struct last {
	uint32_t number;
	int64_t time_ns;
	const char *remote;
};

bool typed_ids_note_last(const struct ledger *ledger, uint32_t number, struct error *err)
{
	char *path = path_join(ledger->folder, LAST);
	struct buf body = {0};

	buf_u32(&body, number);
	buf_u64(&body, (uint64_t)clock_wall_ns());

	const bool ok = state_file_save(&last_format, path, &body, err);
	buf_free(&body);
	free(path);
	return ok;
}

static void take_if_later(const struct project *project, const char *remote, struct last *last)
{
	struct last own = {.remote = remote};
	struct ledger ledger;
	struct buf body = {0};

	ledger_open(&ledger, project, remote);

	char *path = path_join(ledger.folder, LAST);
	state_file_load_cache(&last_format, path, &body);

	struct reader in = reader_of(&body);
	if (reader_u32(&in, &own.number) && reader_i64(&in, &own.time_ns) &&
		own.time_ns > last->time_ns)
		*last = own;
	buf_free(&body);
	free(path);
	ledger_close(&ledger);
}

/* `remote` is NULL for any. */
static bool find_last(
	const struct project *project, const char *remote, struct last *last, struct error *err)
{
	for (size_t i = 0; i < project->destinations.count; i++) {
		const char *name = project->destinations.items[i].name;

		if (remote == NULL || strcasecmp(remote, name) == 0)
			take_if_later(project, name, last);
	}
	return last->number != 0 ||
		error_set(err, ERROR_USAGE, "give the job's number, which `ccsync jobs` shows",
			"`" LAST "` is the job that a project last submitted, and %s%s",
			project->root == NULL    ? "this folder is in no project"
				: remote == NULL ? "this one knows of none"
						 : "this one knows of none on ",
			project->root != NULL && remote != NULL ? remote : "");
}

static bool starts_with_last(const char *text)
{
	return text_starts_with(text, LAST) && strchr("_+:,?", text[strlen(LAST)]) != NULL;
}

bool typed_ids_add(const struct project *project, const char *typed, const char **remote,
	struct job_ids *ids, struct error *err)
{
	struct last last = {0};

	if (starts_with_last(typed) && !find_last(project, *remote, &last, err))
		return false;

	char *text = last.number != 0
		? xasprintf("%" PRIu32 "%s", last.number, typed + strlen(LAST))
		: xstrdup(typed);
	const bool ok = job_ids_add_typed(ids, text) ||
		error_set(err, ERROR_USAGE,
			"an id looks like 4811023, or 4811023_7 for one task of an array, or is "
			"`" LAST "`",
			"\"%s\" is not a job id", typed);

	if (ok && *remote == NULL)
		*remote = last.number != 0
			? last.remote
			: ledger_remote_of(project, ids->items[ids->count - 1].number);
	free(text);
	return ok;
}

bool typed_ids_is_one(const char *word)
{
	char *text = starts_with_last(word) ? xasprintf("1%s", word + strlen(LAST)) : xstrdup(word);
	struct job_id id;
	const bool is_one = job_id_parse(text, &id);

	free(text);
	return is_one;
}

bool typed_ids_read_one(const struct project *project, const char *typed, const char **remote,
	struct job_id *id, struct error *err)
{
	struct job_ids ids = {0};
	const bool ok = typed_ids_add(project, typed, remote, &ids, err) &&
		(ids.count == 1 ||
			error_set(err, ERROR_USAGE, "name the whole array, or one task",
				"%s stands for several tasks", typed));

	if (ok && ids.items != NULL)
		*id = ids.items[0];
	free(ids.items);
	return ok;
}

bool typed_ids_fill_dependency(const struct project *project, const char *remote,
	struct strlist *options, struct error *err)
{
	struct sbatch_options asked = {0};
	struct last last = {0};

	(void)sbatch_parse(&asked, options, 0);
	if (asked.dependency == NULL || strstr(asked.dependency, LAST) == NULL)
		return true;
	if (!find_last(project, remote, &last, err))
		return false;

	/* The value is the end of one of the words. */
	const char *end = strchr(asked.dependency, '\0');
	char **word = options->items;
	struct buf filled = {0};

	while (strchr(*word, '\0') != end)
		word++;
	for (const char *at = *word; at < end;) {
		const bool is_last = starts_with_last(at);

		if (is_last)
			buf_printf(&filled, "%" PRIu32, last.number);
		else
			buf_u8(&filled, (uint8_t)*at);
		at += is_last ? strlen(LAST) : 1;
	}
	free(*word);
	*word = buf_detach(&filled);
	return true;
}

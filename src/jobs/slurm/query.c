/* Packs all that a command needs from Slurm into one call, in which squeue and sacct overlap. */
#include "jobs/slurm/query.h"

#include <string.h>

const char *const query_environment[] = {"LC_ALL=C", "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0",
	"SLURM_CLUSTERS", "SQUEUE_ACCOUNT", "SQUEUE_ARRAY", "SQUEUE_ARRAY_UNIQUE", "SQUEUE_FORMAT",
	"SQUEUE_FORMAT2", "SQUEUE_LICENSES", "SQUEUE_NAMES", "SQUEUE_PARTITION", "SQUEUE_PRIORITY",
	"SQUEUE_QOS", "SQUEUE_SIBLING", "SQUEUE_SORT", "SQUEUE_STATES", "SQUEUE_USERS",
	"SACCT_FORMAT", "SCANCEL_ACCOUNT", "SCANCEL_BATCH", "SCANCEL_INTERACTIVE", "SCANCEL_NAME",
	"SCANCEL_PARTITION", "SCANCEL_QOS", "SCANCEL_STATE", "SCANCEL_USER", "SCANCEL_WCKEY", NULL};

void query_add_words(struct strlist *argv, const char *const *words, const char *cluster)
{
	for (size_t i = 0; words[i] != NULL; i++) {
		strlist_add(argv, words[i]);
		if (i == 0 && cluster[0] != '\0')
			strlist_take(argv, xasprintf("-M%s", cluster));
	}
}

static void add_ids(struct strlist *argv, const struct job_ids *ids)
{
	struct buf list = {0};

	for (size_t i = 0; i < ids->count; i++)
		buf_printf(&list, "%s%s", i > 0 ? "," : "-j", job_id_text(ids->items[i]).text);
	strlist_take(argv, buf_detach(&list));
}

/* With --me the controller sends only this user's jobs, however many ids are asked for. */
void query_squeue_words(
	struct strlist *argv, const struct slurm_query *query, const char *separator)
{
	struct buf format = {0};

	query_add_words(argv, (const char *[]){"squeue", "--me", "-ah", "-t", "all", "-O", NULL},
		query->cluster);
	for (const char *c = ROWS_QUEUE_FIELDS ","; *c != '\0'; c++) {
		if (*c == ',')
			buf_printf(&format, ":0%s", separator);
		buf_u8(&format, (uint8_t)*c);
	}
	format.len--;
	strlist_take(argv, buf_detach(&format));
	if (!query->whole_queue && query->ids->count <= QUERY_IDS_FEW)
		add_ids(argv, query->ids);
}

static void add_command(struct buf *script, struct strlist *argv)
{
	for (size_t i = 0; i < argv->count; i++) {
		text_quote_into(script, argv->items[i]);
		buf_u8(script, ' ');
	}
	strlist_free(argv);
}

static void add_sacct(struct buf *script, const struct slurm_query *query, const char *separator,
	const char *fields)
{
	struct strlist argv = {0};

	query_add_words(&argv,
		(const char *[]){"sacct", "-p", "--delimiter", separator, "-o", fields, NULL},
		query->cluster);
	if (query->hours > 0)
		strlist_take(&argv, xasprintf("-Snow-%uhours", query->hours));
	else
		add_ids(&argv, query->ids);
	add_command(script, &argv);
	buf_add_text(script, "-u \"$(id -u)\"");
}

static void add_accounting(
	struct buf *script, const struct slurm_query *query, const char *separator, const char *end)
{
	if (!query->old_sacct) {
		add_sacct(script, query, separator, ROWS_ACCOUNTING_FIELDS "," ROWS_STREAM_FIELDS);
		buf_add_text(script, " 2>/dev/null || ");
	}
	add_sacct(script, query, separator, ROWS_ACCOUNTING_FIELDS);
	buf_printf(script, " 2>&1; echo %s$?; ", end);
}

static void add_usage(struct buf *script, const struct slurm_query *query, const char *separator)
{
	const struct job_ids ids = {
		.items = query->usage->items, .count = MIN_OF(query->usage->count, QUERY_IDS_MAX)};
	const char *const words[] = {"sacct", "-p", "--noconvert", "--delimiter", separator, "-o",
		ROWS_USAGE_FIELDS, NULL};
	struct strlist argv = {0};

	query_add_words(&argv, words, query->cluster);
	add_ids(&argv, &ids);
	add_command(script, &argv);
	buf_add_text(script, "2>/dev/null; ");
}

static void add_squeue(struct buf *script, const struct slurm_query *query, const char *separator)
{
	struct strlist argv = {0};

	query_squeue_words(&argv, query, separator);
	add_command(script, &argv);
}

/* Each of the rows in $rows starts a line with its job's number. */
static void add_if_forgotten(
	struct buf *script, const struct slurm_query *query, const char *separator, const char *end)
{
	buf_add_text(script, "for id in");
	for (size_t i = 0; i < query->ids->count; i++)
		buf_printf(script, " %s", job_id_text(query->ids->items[i]).text);
	buf_add_text(script, "; do case \"\n$rows\" in *\"\n$id\"[@_+]*) ;; *) ");
	add_accounting(script, query, separator, end);
	buf_add_text(script, "break; esac; done; ");
}

char *query_script(const struct slurm_query *query, const char *separator, const char *end)
{
	struct buf script = {0};

	buf_add_text(&script, "{ ");
	if (query->usage != NULL)
		add_usage(&script, query, separator);
	buf_printf(&script, "echo %s$?; ", end);
	if (query->accounting == SLURM_ACCOUNTING_YES)
		add_accounting(&script, query, separator, end);
	buf_add_text(&script, "} | { date +%s; rows=$(");
	if (query->queue)
		add_squeue(&script, query, separator);
	buf_printf(&script, "); printf '%%s%%s\\n' \"$rows\" %s$?; cat; ", end);
	if (query->accounting == SLURM_ACCOUNTING_IF_FORGOTTEN &&
		query->ids->count <= QUERY_IDS_FEW)
		add_if_forgotten(&script, query, separator, end);
	buf_add_text(&script, "}");
	return buf_detach(&script);
}

/*
 * The job inherits sbatch's environment, so only squeue gets the neutral one. This runs in the
 * login shell, so its variables have names that no user has.
 */
char *query_submit_script(
	const char *separator, const char *end, const struct slurm_submission *submission)
{
	struct buf script = {0};

	/* A function, or a script that mentions --comment, may set its own. */
	if (submission->tagged)
		buf_add_text(&script,
			"case $(command -v sbatch) in\n"
			"/*) ! command grep -qIs -e --comment \"$(command -v sbatch)\";;\n"
			"*) false;;\n"
			"esac || { shift 2; set -- sbatch \"$@\"; }\n");
	buf_add_text(&script, "ccsync_said=$(");
	if (submission->input != NULL) {
		buf_add_text(&script, "printf %s ");
		text_quote_into(&script, submission->input);
		buf_add_text(&script, " 2>/dev/null | ");
	}
	buf_printf(&script,
		"\"$@\"); ccsync_status=$?\n"
		"printf '%%s\\n%%s\\n' \"$ccsync_said\" %s$ccsync_status\n"
		"ccsync_id=${ccsync_said##*[!0-9]}\n"
		"[ $ccsync_status = 0 ] && [ -n \"$ccsync_id\" ] || exit\n",
		end);
	if (!submission->describe)
		return buf_detach(&script);
	for (const char *const *setting = query_environment; *setting != NULL; setting++)
		buf_printf(&script, "%s %s; ", strchr(*setting, '=') != NULL ? "export" : "unset",
			*setting);
	buf_add_text(&script, "command ");
	add_squeue(&script, &(struct slurm_query){.cluster = "", .whole_queue = true}, separator);
	buf_printf(&script, "-j$ccsync_id 2>/dev/null; echo %s$?", end);
	return buf_detach(&script);
}

/* Reads the start of each log, which tells its size, and then the end of those that are longer. */
#include "ccsync/jobs/logs/ending.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/jobs/logs/find.h"
#include "ccsync/jobs/slurm/slurm.h"
#include "ccsync/os/fd.h"
#include "ccsync/tree/query.h"
#include "jobs/logs/overwritten.h"

enum { LINES_MAX = 10, BYTES_OF_MANY = 2048 };

struct readings {
	struct tree_reading *items;
	size_t count, capacity;
};

struct search {
	struct tree *tree;
	struct job *job;
	struct log_endings *endings;
	struct tree_reading *picks; /* one for each ending */
	uint64_t bytes;             /* of each log */
	bool found;
};

static int compare_endings(const void *key, const void *item)
{
	const uint32_t a = *(const uint32_t *)key, b = ((const struct log_ending *)item)->index;

	return (a > b) - (a < b);
}

struct log_ending *log_endings_find(const struct log_endings *endings, uint32_t index)
{
	if (endings->count == 0)
		return NULL;
	return bsearch(
		&index, endings->items, endings->count, sizeof(struct log_ending), compare_endings);
}

void log_endings_free(struct log_endings *endings)
{
	for (size_t i = 0; i < endings->count; i++) {
		free(endings->items[i].path);
		strlist_free(&endings->items[i].lines);
	}
	free(endings->items);
	*endings = (struct log_endings){0};
}

/* A progress bar rewrites its line with carriage returns; only its last form is kept. */
void log_ending_lines(struct buf *text, bool cut, struct strlist *lines)
{
	struct strlist all = {0};

	for (size_t i = 0; i < text->len; i++)
		if (text->data[i] == '\0')
			text->data[i] = ' ';

	char *rest = buf_string(text);
	for (const char *line; (line = text_next_line(&rest)) != NULL;)
		strlist_add(&all, strrchr(line, '\r') != NULL ? strrchr(line, '\r') + 1 : line);

	const size_t skipped = cut && all.count > 1;
	for (size_t i = MAX_OF(all.count - MIN_OF(all.count, LINES_MAX), skipped); i < all.count;
		i++)
		strlist_add(lines, all.items[i]);
	strlist_free(&all);
}

/* Takes the reading's data if it is the best so far for its task. */
static void offer(struct search *search, const struct job_log *log, struct tree_reading *reading)
{
	const struct log_endings *endings = search->endings;
	struct log_ending *ending =
		log->index == TASK_ANY ? endings->items : log_endings_find(endings, log->index);

	if (ending == NULL || log->overwritten || reading->data.len == 0)
		return;

	struct tree_reading *pick = &search->picks[ending - endings->items];
	if (pick->path != NULL && log->stream != ending->preferred)
		return;
	buf_free(&pick->data);
	*pick = *reading;
	reading->data = (struct buf){0};
	ending->shared = log->index == TASK_ANY && search->job->tasks.count > 1;
	search->found = true;
}

static bool read_starts(struct search *search, struct error *err)
{
	struct job *job = search->job;
	struct readings readings = {0};

	for (size_t i = 0; i < job->logs.count; i++)
		if (job_wants(job, job->logs.items[i].index))
			*ARRAY_PUSH(&readings) = (struct tree_reading){
				.path = job->logs.items[i].path + 1, .length = search->bytes};

	const bool ok = tree_read(search->tree, readings.items, readings.count, err);
	for (size_t i = 0, at = 0; at < readings.count; i++) {
		struct job_log *log = &job->logs.items[i];

		if (!job_wants(job, log->index))
			continue;
		log->expected = readings.items[at].fault != FAULT_NONE;
		if (ok)
			offer(search, log, &readings.items[at]);
		buf_free(&readings.items[at++].data);
	}
	free(readings.items);
	return ok;
}

static bool read_ends(const struct search *search, struct error *err)
{
	struct readings ends = {0};

	for (size_t i = 0; i < search->endings->count; i++) {
		const struct tree_reading *pick = &search->picks[i];

		if (pick->stamp.size > search->bytes)
			*ARRAY_PUSH(&ends) = (struct tree_reading){.path = pick->path,
				.offset = pick->stamp.size - search->bytes,
				.length = search->bytes};
	}

	const bool ok = ends.count == 0 || tree_read(search->tree, ends.items, ends.count, err);
	for (size_t i = 0, at = 0; at < ends.count; i++) {
		if (search->picks[i].stamp.size > search->bytes) {
			buf_free(&search->picks[i].data);
			search->picks[i] = ends.items[at++];
		}
	}
	free(ends.items);
	return ok;
}

static void mark_wanted(struct job *job, const struct log_endings *endings)
{
	job->wanted.count = 0;
	for (size_t i = 0; i < endings->count; i++)
		*ARRAY_PUSH(&job->wanted) = (struct job_id){
			.number = job->number, .index = endings->items[i].index, .kind = job->kind};
	for (size_t i = 0; i < job->logs.count; i++)
		job->logs.items[i].complete = false; /* it is the cluster's file that is read */
}

bool log_endings_read(struct cluster *cluster, const struct job_list *asked, struct job *job,
	struct log_endings *endings, struct error *err)
{
	struct log_overwritten_cache sharers = {.asked = asked};
	struct search search = {.job = job,
		.endings = endings,
		.picks = xcalloc(endings->count, sizeof(*search.picks)),
		.bytes = endings->count == 1 ? LOG_ENDING_BYTES : BYTES_OF_MANY};

	mark_wanted(job, endings);

	bool ok = cluster_tree(cluster, &search.tree, err) &&
		log_find_guess_patterns(cluster, search.tree, job, err);
	log_find_by_patterns(job);
	ok = ok && log_overwritten_check(cluster, &sharers, job, err) &&
		read_starts(&search, err) &&
		(search.found ||
			(log_find_by_search(cluster, search.tree, job, err) &&
				read_starts(&search, err))) &&
		read_ends(&search, err);
	for (size_t i = 0; i < endings->count; i++) {
		struct tree_reading *pick = &search.picks[i];

		if (ok && pick->path != NULL) {
			endings->items[i].path = xasprintf("/%s", pick->path);
			log_ending_lines(&pick->data, pick->offset > 0, &endings->items[i].lines);
		}
		buf_free(&pick->data);
	}
	free(search.picks);
	log_overwritten_cache_free(&sharers);
	tree_free(search.tree);
	return ok || !slurm_lost_link(err);
}

void log_ending_of_file(const char *path, struct strlist *lines)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat st;
	const uint64_t size = fd >= 0 && fstat(fd, &st) == 0 ? (uint64_t)st.st_size : 0;
	const uint64_t offset = size - MIN_OF(size, LOG_ENDING_BYTES);
	struct buf text = {0};
	const ssize_t len =
		fd_read_at(fd, buf_reserve(&text, LOG_ENDING_BYTES), LOG_ENDING_BYTES, offset);

	text.len = (size_t)MAX_OF(len, 0);
	log_ending_lines(&text, offset > 0, lines);
	buf_free(&text);
	fd_close(&fd);
}

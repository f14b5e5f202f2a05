/* Expands the sources, and copies them in batches, again if a link drops. */
#include "ccsync/files/copy.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/files/copy/batch.h"
#include "ccsync/files/wildcards.h"

struct operands {
	struct copy_operand *items;
	size_t count, capacity;
};

static bool add_operands(const struct copy_request *request, const struct location *source,
	struct operands *operands, struct error *err)
{
	struct strlist paths = {0};
	bool ok = true;

	if (request->globs && source->remote != NULL)
		ok = wildcards_glob(source, &paths, err);
	else
		strlist_add(&paths, source->path);
	for (size_t i = 0; i < paths.count; i++)
		*ARRAY_PUSH(operands) = (struct copy_operand){
			.remote = source->remote,
			.at = rooted_at_top(paths.items[i]),
			.named = location_has_name(paths.items[i]),
			.wants_folder = location_wants_folder(paths.items[i]),
		};
	strlist_free(&paths);
	return ok;
}

/* Each try finds the problems afresh. */
struct attempt {
	struct copy_batch batch;
	size_t earlier_problems;
	uint64_t earlier_failures;
};

static bool try_batch(struct remote *remote, void *context, struct error *err)
{
	struct attempt *attempt = context;

	(void)remote;
	attempt->batch.report->problems.count = attempt->earlier_problems;
	attempt->batch.report->failed = attempt->earlier_failures;
	return copy_batch_run(&attempt->batch, err);
}

static bool persist_with_source(struct remote *target, void *context, struct error *err)
{
	struct attempt *attempt = context;
	struct remote *source = attempt->batch.operands[0].remote;

	return source != NULL ? remote_persist(source, try_batch, attempt, err)
			      : try_batch(target, attempt, err);
}

static bool persist(const struct copy_batch *batch, struct error *err)
{
	struct attempt attempt = {*batch, batch->report->problems.count, batch->report->failed};
	struct remote *target = batch->request->target.remote;

	return target != NULL ? remote_persist(target, persist_with_source, &attempt, err)
			      : persist_with_source(NULL, &attempt, err);
}

static bool share_tree(const struct copy_operand *a, const struct copy_operand *b)
{
	return a->remote == b->remote && strcmp(a->at.root, b->at.root) == 0;
}

bool copy_run(const struct copy_request *request, struct copy_report *report, struct error *err)
{
	struct operands operands = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < request->source_count; i++)
		ok = add_operands(request, &request->sources[i], &operands, err);
	for (size_t at = 0; ok && at < operands.count && report->full == FAULT_NONE;) {
		struct copy_batch batch = {
			.request = request,
			.operands = &operands.items[at],
			.several = operands.count > 1,
			.report = report,
		};

		for (; at < operands.count && share_tree(batch.operands, &operands.items[at]); at++)
			batch.operand_count++;
		ok = persist(&batch, err);
	}
	for (size_t i = 0; i < operands.count; i++)
		rooted_free(&operands.items[i].at);
	free(operands.items);
	return ok;
}

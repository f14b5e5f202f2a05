/* Limits a copy's rate by sleeping in its meter. */
#include "ccsync/files/copy/batch.h"
#include "ccsync/os/clock.h"

/* The longest sleep between two updates of the meter, and the most that a pause earns. */
#define STEP_SECONDS 0.2

static uint64_t traffic_of(const struct tree *tree)
{
	return tree != NULL && tree->stream != NULL ? tree->stream->sent + tree->stream->received
						    : 0;
}

/* Between two hosts the bytes come in and go out again, and count once. */
static uint64_t traffic(const struct copy_batch *batch)
{
	return MAX_OF(traffic_of(batch->source), traffic_of(batch->target));
}

static bool update(void *context, uint64_t done, uint64_t total, const char *path)
{
	struct copy_pace *pace = context;
	const struct copy_request *request = pace->batch->request;

	if (request->rate != 0) {
		const uint64_t now = traffic(pace->batch);

		pace->due = MAX_OF(pace->due, clock_elapsed() - STEP_SECONDS) +
			(double)(now - MIN_OF(pace->counted, now)) / (double)request->rate;
		pace->counted = now;
	}
	for (;;) {
		const double wait = pace->due - clock_elapsed();

		if (request->meter.update != NULL &&
			!request->meter.update(request->meter.context, done, total, path))
			return false;
		if (wait <= 0)
			return true;
		clock_sleep(MIN_OF(wait, STEP_SECONDS));
	}
}

struct meter copy_pace_start(struct copy_pace *pace, const struct copy_batch *batch)
{
	*pace = (struct copy_pace){batch, traffic(batch), clock_elapsed()};
	return (struct meter){update, pace};
}

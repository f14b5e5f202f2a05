/* Passes progress on, and limits the rate of a transfer. */
#include "ccsync/transfer/meter.h"

#include "ccsync/os/clock.h"

/* The longest sleep between two updates, and the most idle time that may be made up for. */
#define STEP_SECONDS 0.2

bool meter_update(const struct meter *meter, uint64_t done, uint64_t total, const char *path)
{
	return meter->update == NULL || meter->update(meter->context, done, total, path);
}

uint64_t meter_traffic(const struct tree *tree)
{
	return tree != NULL && tree->stream != NULL ? tree->stream->sent + tree->stream->received
						    : 0;
}

/* Between two hosts the bytes come in and go out again, and count once. */
static uint64_t limited_traffic(const struct meter_limit *limit)
{
	return MAX_OF(meter_traffic(limit->source), meter_traffic(limit->target));
}

static bool update_and_wait(void *context, uint64_t done, uint64_t total, const char *path)
{
	struct meter_limit *limit = context;

	if (limit->rate != 0) {
		const uint64_t now = limited_traffic(limit);

		limit->due = MAX_OF(limit->due, clock_elapsed() - STEP_SECONDS) +
			(double)(now - MIN_OF(limit->counted, now)) / (double)limit->rate;
		limit->counted = now;
	}
	for (;;) {
		const double wait = limit->due - clock_elapsed();

		if (!meter_update(&limit->next, done, total, path))
			return false;
		if (wait <= 0)
			return true;
		clock_sleep(MIN_OF(wait, STEP_SECONDS));
	}
}

struct meter meter_limited(struct meter_limit *limit)
{
	limit->counted = limited_traffic(limit);
	limit->due = clock_elapsed();
	return (struct meter){update_and_wait, limit};
}

/* The progress bar. */
#include "cli/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "cli/terminal.h"

enum { BAR_CELLS = 20, BAR_COLUMNS_MIN = 76, PATH_COLUMNS_MIN = 12 };

static const double first_delay = 0.5, redraw_delay = 0.1;
/* The rate is an average over about this many seconds. */
static const double rate_memory = 5;

struct progress {
	bool wanted;
	double next_draw;
	struct progress_state state;
	bool sampled;
	double sampled_at, sampled_seconds;
	uint64_t sampled_done;
};

struct progress *progress_new(void)
{
	struct progress *progress = xcalloc(1, sizeof(*progress));

	progress->wanted = log_shows(LOG_LEVEL_NOTE) && terminal_is_capable(STDERR_FILENO);
	progress->next_draw = clock_elapsed() + first_delay;
	return progress;
}

static bool is_due(struct progress *progress, double now)
{
	if (!progress->wanted || now < progress->next_draw)
		return false;
	progress->next_draw = now + redraw_delay;
	return true;
}

/* Adds as much of the path's end as fits. No character is wider than its bytes are many. */
static void add_path(struct buf *line, const char *path, size_t room)
{
	char *escaped = text_escape(path);
	const size_t len = strlen(escaped);
	const char *tail = escaped;

	if (len > room) {
		buf_add_text(line, "...");
		for (tail += len - (room - 3); (*tail & 0xc0) == 0x80;)
			tail++;
	}
	buf_add_text(line, tail);
	free(escaped);
}

char *progress_line(const struct progress_state *state, size_t columns)
{
	const uint64_t total = MAX_OF(state->total, state->done);
	const double share = total > 0 ? (double)state->done / (double)total : 0;
	struct buf line = {0};

	if (columns >= BAR_COLUMNS_MIN) {
		buf_u8(&line, '[');
		for (int cell = 1; cell <= BAR_CELLS; cell++)
			buf_u8(&line, cell <= share * (double)BAR_CELLS ? '#' : '-');
		buf_add_text(&line, "] ");
	}
	buf_printf(&line, "%s of %s", text_size(state->done).text, text_size(total).text);
	if (state->rate >= 1)
		buf_printf(&line, ", %s/s, %s left", text_size((uint64_t)state->rate).text,
			text_duration((double)(total - state->done) / state->rate).text);

	/* Writing in the last column would wrap the line. */
	line.len = MIN_OF(line.len, columns - 1);
	if (state->path != NULL && line.len + 2 + PATH_COLUMNS_MIN < columns) {
		buf_add_text(&line, "  ");
		add_path(&line, state->path, columns - 1 - line.len);
	}
	return buf_detach(&line);
}

static void sample_rate(struct progress *progress, uint64_t done, double now)
{
	const double seconds = now - progress->sampled_at;

	if (!progress->sampled || done < progress->sampled_done) {
		progress->sampled_seconds = 0;
	} else if (seconds > 0) {
		const double past = MIN_OF(progress->sampled_seconds, rate_memory);

		progress->state.rate =
			(progress->state.rate * past + (double)(done - progress->sampled_done)) /
			(past + seconds);
		progress->sampled_seconds += seconds;
	}
	progress->sampled = true;
	progress->sampled_at = now;
	progress->sampled_done = done;
}

static bool update(void *context, uint64_t done, uint64_t total, const char *path)
{
	struct progress *progress = context;
	const double now = clock_elapsed();
	const bool due = is_due(progress, now);

	if (due || !progress->sampled)
		sample_rate(progress, done, now);
	if (due) {
		progress->state = (struct progress_state){
			.done = done, .total = total, .rate = progress->state.rate, .path = path};
		char *line = progress_line(&progress->state, terminal_columns(STDERR_FILENO));

		terminal_show_status(line);
		free(line);
	}
	return true;
}

struct meter progress_meter(struct progress *progress)
{
	return (struct meter){.update = update, .context = progress};
}

static void add_grouped(struct buf *line, uint64_t count)
{
	if (count < 1000) {
		buf_printf(line, "%" PRIu64, count);
	} else {
		add_grouped(line, count / 1000);
		buf_printf(line, ",%03" PRIu64, count % 1000);
	}
}

void progress_count(struct progress *progress, uint64_t count, const char *what)
{
	struct buf line = {0};

	if (!is_due(progress, clock_elapsed()))
		return;
	add_grouped(&line, count);
	buf_u8(&line, ' ');
	text_escape_into(&line, what, strlen(what));
	line.len = MIN_OF(line.len, terminal_columns(STDERR_FILENO) - 1);
	terminal_show_status(buf_string(&line));
	buf_free(&line);
}

void progress_free(struct progress *progress)
{
	if (progress != NULL)
		terminal_end_status();
	free(progress);
}

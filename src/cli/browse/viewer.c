/* Finds lines in a window of bytes. Nothing is indexed, so a file's size costs nothing. */
#include "cli/browse/viewer.h"

#include <string.h>

#include "ccsync/base/text.h"

enum {
	WINDOW_BYTES = 512 * 1024,
	MARGIN_BYTES = 128 * 1024, /* the next window is fetched this far from an edge */
	TAIL_BYTES = 32 * 1024,    /* what following reads each time */
	LINE_BYTES_MAX = 1024,     /* a longer line is broken */
	TAB_COLUMNS = 8,
};

static uint64_t window_end(const struct viewer *viewer)
{
	return viewer->start + viewer->window.len;
}

static uint64_t back_from(uint64_t offset, uint64_t distance)
{
	return offset - MIN_OF(offset, distance);
}

bool viewer_wants(const struct viewer *viewer, struct viewer_range *range)
{
	const bool more_after = window_end(viewer) < viewer->size;

	if (viewer->at_end) {
		*range = (struct viewer_range){back_from(viewer->size, TAIL_BYTES), WINDOW_BYTES};
		return !viewer->loaded || more_after ||
			(viewer->window.len == 0 && viewer->start > 0);
	}
	*range = (struct viewer_range){back_from(viewer->top, WINDOW_BYTES / 2), WINDOW_BYTES};
	return !viewer->loaded ||
		(viewer->start > 0 && viewer->top < viewer->start + MARGIN_BYTES) ||
		(more_after && viewer->top + MARGIN_BYTES > window_end(viewer));
}

void viewer_load(struct viewer *viewer, uint64_t offset, struct buf *data, uint64_t size)
{
	buf_free(&viewer->window);
	viewer->window = *data;
	*data = (struct buf){0};
	viewer->start = offset;
	viewer->loaded = true;
	/* A short read found the end, whatever size the file claims; asking again would loop. */
	viewer->size = viewer->window.len > 0 && viewer->window.len < WINDOW_BYTES
		? window_end(viewer)
		: viewer->window.len == 0 ? MIN_OF(size, offset)
					  : MAX_OF(size, window_end(viewer));
	if (viewer->top > viewer->size)
		viewer->at_end = true;
}

void viewer_free(struct viewer *viewer)
{
	buf_free(&viewer->window);
	*viewer = (struct viewer){0};
}

static uint64_t next_line(const struct viewer *viewer, uint64_t offset)
{
	const uint8_t *line = viewer->window.data + (offset - viewer->start);
	const size_t most = (size_t)MIN_OF(window_end(viewer) - offset, LINE_BYTES_MAX);
	const uint8_t *newline = memchr(line, '\n', most);

	return offset + (newline != NULL ? (size_t)(newline - line) + 1 : most);
}

/* Long lines break at multiples of the limit from their start, so find that, and walk forward. */
static uint64_t previous_line(const struct viewer *viewer, uint64_t offset)
{
	uint64_t line = offset - 1;

	while (line > viewer->start && viewer->window.data[line - 1 - viewer->start] != '\n')
		line--;
	return line + (offset - 1 - line) / LINE_BYTES_MAX * LINE_BYTES_MAX;
}

static uint64_t lines_back(const struct viewer *viewer, uint64_t offset, size_t count)
{
	for (; count > 0 && offset > viewer->start; count--)
		offset = previous_line(viewer, offset);
	return offset;
}

void viewer_move(struct viewer *viewer, long lines, size_t height)
{
	const uint64_t lowest = lines_back(viewer, window_end(viewer), height);

	if (viewer->at_end && window_end(viewer) >= viewer->size)
		viewer->top = lowest;
	if (lines < 0)
		viewer->at_end = viewer->following = false;
	if (viewer->top < viewer->start || viewer->top > window_end(viewer))
		return;
	if (lines < 0)
		viewer->top = lines_back(viewer, viewer->top, (size_t)-lines);
	for (; lines > 0 && viewer->top < lowest; lines--)
		viewer->top = next_line(viewer, viewer->top);
}

void viewer_to_start(struct viewer *viewer)
{
	viewer->top = 0;
	viewer->at_end = viewer->following = false;
}

/* The length of a sequence that only sets colours, as logs are full of, or 0. */
static size_t colour_code_len(const char *text, size_t left)
{
	size_t len = 2;

	if (left < 3 || text[0] != '\033' || text[1] != '[')
		return 0;
	while (len < left && (text[len] == ';' || (text[len] >= '0' && text[len] <= '9')))
		len++;
	return len < left && text[len] == 'm' ? len + 1 : 0;
}

char *viewer_line(const struct viewer *viewer, uint64_t *offset)
{
	if (*offset < viewer->start || *offset >= window_end(viewer))
		return NULL;

	const char *text = (const char *)viewer->window.data + (*offset - viewer->start);
	size_t len = (size_t)(next_line(viewer, *offset) - *offset);
	struct buf line = {0};

	*offset += len;
	while (len > 0 && (text[len - 1] == '\n' || text[len - 1] == '\r'))
		len--;
	for (size_t at = 0, column = 0, step = 0; at < len; at += MAX_OF(step, 1)) {
		step = colour_code_len(text + at, len - at);
		if (text[at] == '\r') {
			line.len = column = 0; /* a progress bar starts over */
		} else if (text[at] == '\t') {
			buf_printf(&line, "%*s", (int)(TAB_COLUMNS - column % TAB_COLUMNS), "");
			column = 0;
		} else if (step == 0) {
			step = text_utf8_len(text + at, len - at);
			text_escape_into(&line, text + at, MAX_OF(step, 1));
			column++;
		}
	}
	return buf_detach(&line);
}

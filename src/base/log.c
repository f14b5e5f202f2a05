/* Formats each event and hands it to the listener. */
#include "ccsync/base/log.h"

#include <pthread.h>
#include <stdlib.h>

#include "ccsync/base/text.h"

enum { LISTED_MAX = 10 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum log_level shown = LOG_LEVEL_NOTE;
static struct log_listener current;

void log_set_level(enum log_level level)
{
	shown = level;
}

bool log_shows(enum log_level level)
{
	return level <= shown;
}

char *log_list(const struct strlist *list)
{
	const size_t most = log_shows(LOG_LEVEL_VERBOSE) ? SIZE_MAX : LISTED_MAX;
	struct buf text = {0};

	for (size_t i = 0; i < MIN_OF(list->count, most); i++)
		buf_printf(&text, "%s%s", i > 0 ? ", " : "", list->items[i]);
	if (list->count > most)
		buf_printf(&text, " and %zu more", list->count - most);
	return buf_detach(&text);
}

struct log_listener log_listen(struct log_listener listener)
{
	pthread_mutex_lock(&lock);

	const struct log_listener before = current;
	current = listener;
	pthread_mutex_unlock(&lock);
	return before;
}

static PRINTF_LIKE(3, 0) void emit(
	enum log_level level, const char *label, const char *format, va_list ap)
{
	if (!log_shows(level))
		return;

	char *raw = xvasprintf(format, ap);
	char *line = text_escape(raw);

	pthread_mutex_lock(&lock);
	if (current.receive != NULL)
		current.receive(current.context,
			&(struct log_event){.level = level, .label = label, .line = line});
	pthread_mutex_unlock(&lock);
	free(line);
	free(raw);
}

void log_warning(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	emit(LOG_LEVEL_WARNING, "warning: ", format, ap);
	va_end(ap);
}

void log_note(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	emit(LOG_LEVEL_NOTE, "", format, ap);
	va_end(ap);
}

void log_verbose(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	emit(LOG_LEVEL_VERBOSE, "", format, ap);
	va_end(ap);
}

void log_plain(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	emit(LOG_LEVEL_WARNING, "", format, ap);
	va_end(ap);
}

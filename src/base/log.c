/* Notes on standard error. */
#include "ccsync/base/log.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "ccsync/base/text.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum log_level shown = LOG_LEVEL_NOTE;
static void (*writer)(void *, enum log_level, const char *);
static void *writer_context;

void log_set_level(enum log_level level)
{
	shown = level;
}

bool log_shows(enum log_level level)
{
	return level <= shown;
}

void log_redirect(
	void (*write)(void *context, enum log_level level, const char *line), void *context)
{
	pthread_mutex_lock(&lock);
	writer = write;
	writer_context = context;
	pthread_mutex_unlock(&lock);
}

static PRINTF_LIKE(3, 0) void emit(
	enum log_level level, const char *prefix, const char *format, va_list ap)
{
	if (!log_shows(level))
		return;

	char *raw = xvasprintf(format, ap);
	char *line = text_escape(raw);

	pthread_mutex_lock(&lock);
	if (writer != NULL)
		writer(writer_context, level, line);
	else
		(void)fprintf(stderr, "%s%s\n", prefix, line);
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

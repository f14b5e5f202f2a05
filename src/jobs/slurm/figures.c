/* Counts, times, sizes and exit codes in Slurm's output. */
#include "ccsync/jobs/slurm/figures.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "ccsync/os/clock.h"

/* Bounds that keep later sums far from overflow. */
enum { PART_DIGITS_MAX = 6 };
#define TIME_MAX (UINT64_C(1) << 33)

static const char digits[] = "0123456789";

/* Reads short numbers with one character between them, and returns how many there were. */
static size_t split_numbers(const char *text, const char *marks, int *parts, size_t max)
{
	size_t count = 0;

	while (count < max) {
		const size_t len = strspn(text, digits);

		if (len == 0 || len > PART_DIGITS_MAX)
			return 0;
		parts[count++] = (int)strtol(text, NULL, 10);
		if (text[len] == '\0' || strchr(marks, text[len]) == NULL)
			break;
		text += len + 1;
	}
	return count;
}

bool figures_take_number(const char **text, uint32_t *number)
{
	uint64_t value = 0;

	if (!isdigit((unsigned char)**text))
		return false;
	for (; isdigit((unsigned char)**text) && value < TASK_ANY; (*text)++)
		value = value * 10 + (uint64_t)(**text - '0');
	*number = (uint32_t)value;
	return value < TASK_ANY;
}

bool figures_take_marked(const char **text, char mark, uint32_t *number)
{
	if (**text != mark)
		return true;
	(*text)++;
	return figures_take_number(text, number);
}

uint32_t figures_count(const char *text)
{
	uint64_t value = 0;

	return text_parse_u64(text, &value) && value < UINT32_MAX ? (uint32_t)value : 0;
}

int64_t figures_time(const char *text)
{
	uint64_t seconds = 0;
	int parts[6] = {0};

	if (split_numbers(text, "-T:", parts, COUNT_OF(parts)) == COUNT_OF(parts)) {
		struct tm date = {.tm_year = parts[0] - 1900,
			.tm_mon = parts[1] - 1,
			.tm_mday = parts[2],
			.tm_hour = parts[3],
			.tm_min = parts[4],
			.tm_sec = parts[5]};

		seconds = (uint64_t)timegm(&date);
	} else if (!text_parse_u64(text, &seconds)) {
		return 0;
	}
	return seconds < TIME_MAX ? (int64_t)seconds : 0;
}

int64_t figures_span(const char *text)
{
	static const int64_t units[] = {1, 60, 3600, SECONDS_PER_DAY};
	int parts[COUNT_OF(units)] = {0};
	const size_t count = split_numbers(text, "-:", parts, COUNT_OF(parts));
	int64_t seconds = 0;

	for (size_t i = 0; i < count; i++)
		seconds += parts[i] * units[count - 1 - i];
	return seconds;
}

struct short_text figures_span_text(int64_t seconds)
{
	const int days = (int)(seconds / SECONDS_PER_DAY), rest = (int)(seconds % SECONDS_PER_DAY);
	const int hours = rest / 3600, minutes = rest / 60 % 60;
	struct short_text out;

	if (days > 0)
		(void)snprintf(out.text, sizeof(out.text), "%d-%02d:%02d:%02d", days, hours,
			minutes, rest % 60);
	else if (hours > 0)
		(void)snprintf(
			out.text, sizeof(out.text), "%d:%02d:%02d", hours, minutes, rest % 60);
	else
		(void)snprintf(out.text, sizeof(out.text), "%d:%02d", minutes, rest % 60);
	return out;
}

int64_t figures_limit(const char *text)
{
	const int64_t seconds = figures_span(text);

	return seconds == (int64_t)365 * SECONDS_PER_DAY ? 0 : seconds;
}

uint64_t figures_memory(const char *text)
{
	const size_t len = strspn(text, "0123456789.");
	const bool has_unit = text[len] != '\0' && strchr("KMGTP", text[len]) != NULL;
	char *number = xstrndup(text, len + has_unit);
	char *binary = xasprintf("%s%s", number, has_unit ? "iB" : "");
	uint64_t bytes = 0;

	(void)text_parse_size(binary, &bytes);
	free(binary);
	free(number);
	return bytes;
}

struct short_text figures_memory_text(uint64_t bytes)
{
	double value = (double)bytes / 1024;
	const char *unit = "KMGTPE";
	struct short_text out;

	for (; value >= 1024; unit++)
		value /= 1024;
	(void)snprintf(out.text, sizeof(out.text), "%.*g%c", value < 999.5 ? 3 : 4, value, *unit);
	return out;
}

void figures_exit(const char *text, struct job_task *task)
{
	int parts[2] = {0};

	if (split_numbers(text, ":", parts, COUNT_OF(parts)) == 1) {
		parts[1] = parts[0] & 0x7f;
		parts[0] = parts[1] == 0 ? parts[0] >> 8 : 0;
	}
	task->exit_status = (uint8_t)parts[0];
	task->signal = (uint8_t)(parts[1] & 0x7f);
}

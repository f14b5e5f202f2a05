/* Modes and times as text. */
#include "cli/commands/files/columns.h"

#include <time.h>

#include "ccsync/os/clock.h"

struct short_text columns_mode(const struct stamp *stamp)
{
	static const char types[STAMP_TYPE_COUNT + 1] = "?-dlp?";
	struct short_text out = {{types[stamp->type]}};

	for (unsigned who = 0; who < 3; who++) {
		const unsigned bits = (unsigned)stamp->mode >> (6 - 3 * who);
		const bool special = (stamp->mode & (04000U >> who)) != 0;
		const char *execute = who == 2 ? "-xTt" : "-xSs";

		out.text[1 + 3 * who] = (bits & 4) != 0 ? 'r' : '-';
		out.text[2 + 3 * who] = (bits & 2) != 0 ? 'w' : '-';
		out.text[3 + 3 * who] = execute[(bits & 1) + (special ? 2 : 0)];
	}
	return out;
}

struct short_text columns_time(const struct stamp *stamp)
{
	const time_t seconds = (time_t)(stamp->mtime_ns / NS_PER_SECOND);
	struct short_text out = {"?"};
	struct tm parts;

	if (stamp->type != STAMP_UNKNOWN && localtime_r(&seconds, &parts) != NULL)
		(void)strftime(out.text, sizeof(out.text), "%Y-%m-%d %H:%M", &parts);
	return out;
}

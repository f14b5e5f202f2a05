#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "cli/progress.h"

Test(progress, the_bar_shows_bytes_rate_and_time_left)
{
	char *line =
		progress_line(&(struct progress_state){25000000, 100000000, 5e6, "a\033b"}, 100);

	cr_assert_str_eq(
		line, "[#####---------------] 25.0 MB of 100 MB, 5.0 MB/s, 15 s left  a\\x1bb");
	free(line);
}

Test(progress, the_bar_never_reaches_the_last_column)
{
	const struct progress_state state = {7, 3, 1,
		"a/long/path/of/many/folders/that/goes/on/and/on/and/on/to/\xc3\xa9t\xc3\xa9.csv"};

	for (size_t columns = 1; columns < 140; columns++) {
		char *line = progress_line(&state, columns);

		cr_assert_lt(strlen(line), columns);
		cr_assert(columns < 50 || strstr(line, ".csv") != NULL, "%s", line);
		free(line);
	}
}

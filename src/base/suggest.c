/* The nearest word, by the number of letters added, dropped, changed or swapped. */
#include "ccsync/base/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/alloc.h"

enum { WORD_MAX = 48, PREFIX_MIN = 3 };

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
	size_t cost[WORD_MAX + 1][WORD_MAX + 1];

	for (size_t i = 0; i <= a_len; i++) {
		for (size_t j = 0; j <= b_len; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = i + j;
				continue;
			}

			size_t best = MIN_OF(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN_OF(best, cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				best = MIN_OF(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_len][b_len];
}

const char *suggest_closest(const char *typed, const char *const *choices, size_t count)
{
	const size_t len = strlen(typed), allowed = len <= 4 ? 1 : 2;
	const char *closest = NULL;
	size_t least = allowed + 2;

	for (size_t i = 0; len > 0 && len <= WORD_MAX && i < count; i++) {
		const size_t choice_len = strnlen(choices[i], WORD_MAX);
		const size_t shared = MIN_OF(len, choice_len);
		const size_t edits = distance(typed, len, choices[i], choice_len);
		/* An abbreviation or a longer form of the word counts too, after any typo. */
		const bool is_prefix =
			shared >= PREFIX_MIN && strncasecmp(typed, choices[i], shared) == 0;
		const size_t rank = MIN_OF(edits, allowed + 1);

		if ((edits <= allowed || is_prefix) && rank < least) {
			least = rank;
			closest = choices[i];
		}
	}
	return closest;
}

bool suggest_command(struct error *err, const char *purpose, const char *line)
{
	if (strlen(purpose) + strlen(line) + sizeof(", run ``") <= ERROR_HINT_MAX)
		(void)error_hint(err, "%s, run `%s`", purpose, line);
	return false;
}

/* Finds pairs of braces, and spells out the words that they stand for. */
#include "ccsync/base/braces.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum { WORDS_MAX = 10000, RANGE_DIGITS_MAX = 9 };

/* What follows the character, quoted character or set at `at`. */
static const char *step(const char *at)
{
	if (at[1] == '\0')
		return at + 1;
	if (at[0] == '\\')
		return at + 2;

	const size_t members = at[0] == '[' && at[1] != '/' ? 1 + strcspn(at + 2, "]/") : 0;
	return members > 0 && at[1 + members] == ']' ? at + members + 2 : at + 1;
}

/* The comma or closing brace that ends the choice at `at`, or the end of the text. */
static const char *end_of_choice(const char *at)
{
	for (int depth = 0; *at != '\0' && (depth > 0 || (*at != ',' && *at != '}')); at = step(at))
		depth += (*at == '{') - (*at == '}');
	return at;
}

/* Where the second number of the "{1..3}" at `open` starts, or NULL if it is no range. */
static const char *range_end(const char *open)
{
	const size_t first = strspn(open + 1, DIGITS);

	if (first == 0 || first > RANGE_DIGITS_MAX || strncmp(open + 1 + first, "..", 2) != 0)
		return NULL;

	const char *to = open + first + 3;
	const size_t second = strspn(to, DIGITS);
	return second > 0 && second <= RANGE_DIGITS_MAX && to[second] == '}' ? to : NULL;
}

const char *braces_find(const char *text, size_t *len)
{
	for (const char *open = text; *open != '\0'; open = step(open)) {
		if (*open != '{')
			continue;

		const char *end = end_of_choice(open + 1);
		const bool spells = *end == ',' || range_end(open) != NULL;
		while (*end == ',')
			end = end_of_choice(end + 1);
		if (spells && *end == '}') {
			*len = (size_t)(end - open) + 1;
			return open;
		}
	}
	return NULL;
}

static int padding_of(const char *number)
{
	return number[0] == '0' ? (int)strspn(number, DIGITS) : 0;
}

static void list_choices(const char *open, struct strlist *choices)
{
	const char *to = range_end(open);

	if (to == NULL) {
		for (const char *at = open; *at != '}'; at = end_of_choice(at + 1))
			strlist_take(choices,
				xstrndup(at + 1, (size_t)(end_of_choice(at + 1) - at) - 1));
		return;
	}

	const long first = strtol(open + 1, NULL, 10), last = strtol(to, NULL, 10);
	const int width = MAX_OF(padding_of(open + 1), padding_of(to));
	for (long n = 0; n <= labs(last - first) && n <= WORDS_MAX; n++)
		strlist_take(choices, xasprintf("%0*ld", width, first + (last < first ? -n : n)));
}

bool braces_expand(const char *text, struct strlist *words, struct error *err)
{
	struct strlist waiting = {0}; /* the next one is last */

	strlist_add(&waiting, text);
	while (waiting.count > 0 && words->count + waiting.count <= WORDS_MAX) {
		char *word = waiting.items[--waiting.count];
		struct strlist choices = {0};
		size_t len = 0;
		const char *open = braces_find(word, &len);

		if (open != NULL)
			list_choices(open, &choices);
		else
			strlist_add(words, word);
		for (size_t i = choices.count; i-- > 0;)
			strlist_take(&waiting,
				xasprintf("%.*s%s%s", (int)(open - word), word, choices.items[i],
					open + len));
		strlist_free(&choices);
		free(word);
	}

	const bool whole = waiting.count == 0;
	strlist_free(&waiting);
	return whole ||
		error_set(err, ERROR_USAGE, "use * in place of some of the braces",
			"%s spells more than %d paths", text, WORDS_MAX);
}

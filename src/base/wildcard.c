/*
 * After a mismatch, only the latest star of each kind is made to take more: whatever an earlier one
 * could achieve by growing, a later one can too. So no pattern takes exponential time.
 */
#include "ccsync/base/wildcard.h"

#include <stddef.h>
#include <string.h>

#include "ccsync/base/alloc.h"

/* Pairs of first and last bytes, since the C library's classes follow the locale. */
static const struct {
	const char *name, *ranges;
} classes[] = {
	{"[:alnum:]", "09AZaz"},
	{"[:alpha:]", "AZaz"},
	{"[:blank:]", "  \t\t"},
	{"[:cntrl:]", "\001\037\177\177"},
	{"[:digit:]", "09"},
	{"[:graph:]", "!~"},
	{"[:lower:]", "az"},
	{"[:print:]", " ~"},
	{"[:punct:]", "!/:@[`{~"},
	{"[:space:]", "  \t\n\r\r"},
	{"[:upper:]", "AZ"},
	{"[:xdigit:]", "09AFaf"},
};

/* A byte of the path, and what else it may stand for. */
struct letter {
	unsigned char byte, other_case;
};

/* Where to go on from if a star has to take more. */
struct retry {
	const char *pattern, *path;
};

static struct letter letter_of(char c, bool ignore_case)
{
	const unsigned char byte = (unsigned char)c, lower = byte | 0x20;

	return (struct letter){
		byte, ignore_case && lower >= 'a' && lower <= 'z' ? byte ^ 0x20 : byte};
}

static bool in_range(struct letter letter, char first, char last)
{
	const unsigned char low = (unsigned char)first, high = (unsigned char)last;

	return (letter.byte >= low && letter.byte <= high) ||
		(letter.other_case >= low && letter.other_case <= high);
}

/* The length of the "[:name:]" at `at`, or 0. */
static size_t class_len(const char *at)
{
	const char *end = at[0] == '[' && at[1] == ':' ? strchr(at + 2, ']') : NULL;

	return end != NULL && end > at + 2 && end[-1] == ':' ? (size_t)(end - at) + 1 : 0;
}

/* These two return what follows one member of a set, or NULL if it is malformed. */
static const char *take_class(const char *at, size_t len, struct letter letter, bool *found)
{
	for (size_t i = 0; i < COUNT_OF(classes); i++) {
		if (strncmp(at, classes[i].name, len) != 0)
			continue;
		for (const char *range = classes[i].ranges; *range != '\0'; range += 2)
			*found = *found || in_range(letter, range[0], range[1]);
		return at + len;
	}
	return NULL;
}

static const char *take_range(const char *at, struct letter letter, bool *found)
{
	const char *first = at + (at[0] == '\\'), *last = first;

	if (*first == '\0')
		return NULL;
	if (first[1] == '-' && first[2] != ']' && first[2] != '\0')
		last = first + 2 + (first[2] == '\\');
	if (*last == '\0')
		return NULL;
	*found = *found || in_range(letter, *first, *first) || in_range(letter, *first, *last);
	return last + 1;
}

/* `at` is just past the opening bracket. */
static const char *match_set(const char *at, struct letter letter)
{
	const bool inverted = *at == '!' || *at == '^';
	bool found = false;

	at += inverted;
	do {
		const size_t len = class_len(at);

		at = len > 0 ? take_class(at, len, letter, &found) : take_range(at, letter, &found);
	} while (at != NULL && *at != ']');
	return at != NULL && found != inverted ? at + 1 : NULL;
}

/* What follows the pattern's next element, if that matches the byte; else NULL. */
static const char *match_one(const char *at, char c, bool ignore_case)
{
	if (*at == '?' || *at == '[') {
		if (c == '/')
			return NULL;
		return *at == '?' ? at + 1 : match_set(at + 1, letter_of(c, ignore_case));
	}
	at += *at == '\\';
	return in_range(letter_of(c, ignore_case), *at, *at) ? at + 1 : NULL;
}

/* The length of the stars at `at` if they stand for any number of folders; else 0. */
static size_t deep_star_len(const char *pattern, const char *at)
{
	const size_t len = strspn(at, "*");
	const bool whole_name = (at == pattern || at[-1] == '/') && (at[len] == '/' || !at[len]);

	return len >= 2 && whole_name ? len : 0;
}

/* Lets "*" take one more byte or, failing that, "**" one more folder. */
static bool take_more(struct retry *star, struct retry *deep, struct retry *now)
{
	if (star->pattern != NULL && *star->path != '\0' && *star->path != '/') {
		star->path++;
		*now = *star;
		return true;
	}

	const char *slash = deep->pattern != NULL ? strchr(deep->path, '/') : NULL;
	if (slash == NULL)
		return false;
	deep->path = slash + 1;
	*star = (struct retry){0};
	*now = *deep;
	return true;
}

static bool match(const char *pattern, const char *path, bool ignore_case, bool whole_pattern)
{
	struct retry now = {pattern, path}, star = {0}, deep = {0};

	for (;;) {
		if (*now.pattern == '*') {
			const size_t len = deep_star_len(pattern, now.pattern);

			if (len > 0 && now.pattern[len] == '\0')
				return true;
			now.pattern += len > 0 ? len + 1 : strspn(now.pattern, "*");
			star = len > 0 ? (struct retry){0} : now;
			deep = len > 0 ? now : deep;
			continue;
		}
		if (*now.path == '\0' && (*now.pattern == '\0' || !whole_pattern))
			return true;

		const char *next =
			*now.path ? match_one(now.pattern, *now.path, ignore_case) : NULL;
		if (next != NULL)
			now = (struct retry){next, now.path + 1};
		else if (!take_more(&star, &deep, &now))
			return false;
	}
}

bool wildcard_matches(const char *pattern, const char *path, bool ignore_case)
{
	return match(pattern, path, ignore_case, true);
}

bool wildcard_reaches_below(const char *pattern, const char *folder, bool ignore_case)
{
	return match(pattern, folder, ignore_case, false);
}

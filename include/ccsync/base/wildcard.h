/* Git's wildcards, on bytes. The time taken is at most the product of the two lengths. */
#pragma once

#include <stdbool.h>

/* `ignore_case` makes ASCII letters match in either case. A malformed pattern matches nothing. */
bool wildcard_matches(const char *pattern, const char *path, bool ignore_case);

/* True if the pattern could match some path below `folder`, which ends in a slash. */
bool wildcard_reaches_below(const char *pattern, const char *folder, bool ignore_case);

/* Ignore files. The indexes that make matching fast must agree with trying each rule in turn. */
#include "select/rules.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/base/wildcard.h"
#include "ccsync/tree/filter.h"
#include "fuzz.h"

static const struct rule *match_slowly(const struct rules *rules, const char *path, bool is_folder)
{
	for (size_t i = rules->count; i-- > 0;) {
		const struct rule *rule = &rules->items[i];

		if ((is_folder || !rule->folders_only) &&
			wildcard_matches(rule->pattern, rule->anchored ? path : path_name(path),
				rules->ignore_case))
			return rule;
	}
	return NULL;
}

/* The same lines as a filter. A scan must reach whatever that includes. */
static void check_filter(const struct rules *rules, const char *path, bool is_folder)
{
	struct filter filter = {0};
	char *above = xstrdup(path);

	for (size_t i = 0; i < rules->lines.count; i++)
		(void)filter_add(&filter, FILTER_EXCLUDE, rules->lines.items[i]);
	if (filter_judge(&filter, path, is_folder) != FILTER_OUT)
		while (path_to_parent(above))
			REQUIRE(filter_judge(&filter, above, true) != FILTER_OUT);
	filter_free(&filter);
	free(above);
}

static void run(struct reader input)
{
	const uint8_t flags = input_byte(&input);
	const bool ignore_case = flags & 1, is_folder = flags & 2;
	char *path = input_text(&input), *text = input_text(&input);
	struct rules rules = {0};

	rules_parse(&rules, text, ".gitignore", ignore_case);
	if (path[0] != '\0' && path_is_safe(path)) {
		REQUIRE(rules_match(&rules, path, is_folder, &(struct rule_list){0}) ==
			match_slowly(&rules, path, is_folder));
		(void)rules_unignore_below(&rules, path);
		check_filter(&rules, path, is_folder);
	}
	rules_free(&rules);
	free(text);
	free(path);
}

static void add_seed(void)
{
	seed_text(
		"2data/raw" PART_END "\xef\xbb\xbf# note\r\n/data/\r\nraw/\r\n!data/raw/a.csv\r\n");
	seed_text("1src/Main.O" PART_END
		  "*.o\n!src/**/m[a-c[:alpha:]]i?.*\n\\#a\\ \n**/b  \nmain.o\n");
	seed_text("0a/b/c" PART_END "a/**\n[!x]\n/a/b/c\n\\!c\n");
}

const struct target rules_target = {
	.name = "ignore-rules", .run = run, .add_seed = add_seed, .quick_runs = 20000};

/* Rules with no wildcard go into hash tables, since tools write files with thousands of them. */
#include "select/rules.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/fault.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "select/wildcard.h"

enum { FILE_BYTES_MAX = 16 << 20 };

static void lower(char *text)
{
	for (; *text != '\0'; text++)
		if (*text >= 'A' && *text <= 'Z')
			*text = (char)(*text - 'A' + 'a');
}

static void cut_trailing_spaces(char *line)
{
	char *end = line;

	for (char *at = line; *at != '\0'; at++) {
		const bool escaped = at[0] == '\\' && at[1] != '\0';

		at += escaped;
		if (escaped || *at != ' ')
			end = at + 1;
	}
	*end = '\0';
}

static void parse_line(struct rules *rules, char *line, const char *source)
{
	struct rule rule = {.source = source, .negated = line[0] == '!'};

	if (line[0] == '#')
		return;
	cut_trailing_spaces(line);
	line += rule.negated;
	rule.folders_only = text_ends_with(line, "/");
	line[strlen(line) - rule.folders_only] = '\0';
	rule.anchored = strchr(line, '/') != NULL;
	line += line[0] == '/';
	if (line[0] == '\0')
		return;

	char *ending = line + strlen(line);
	while (ending > line && strchr("*?[]\\", ending[-1]) == NULL)
		ending--;
	/* The slash after two stars need not be in the path. */
	if (ending > line && *ending == '/')
		ending++;
	if (rules->ignore_case)
		lower(ending);
	rule.pattern = line;
	rule.ending = ending;
	rule.ending_len = strlen(ending);
	*ARRAY_PUSH(rules) = rule;
}

static void index_rule(struct rules *rules, size_t number)
{
	struct rule *rule = &rules->items[number];
	struct map *plain = rule->anchored ? &rules->plain_paths : &rules->plain_names;
	size_t same = 0;

	if (rule->negated && strchr(rule->pattern, '/') && !text_starts_with(rule->pattern, "**/"))
		*ARRAY_PUSH(&rules->negated_paths) = rule;
	if (rule->ending != rule->pattern) {
		rule->earlier = rules->last_wildcard;
		rules->last_wildcard = rule;
		return;
	}
	if (map_get(plain, rule->pattern, rule->ending_len, &same))
		rule->earlier = &rules->items[same];
	map_put(plain, rule->pattern, rule->ending_len, number);
}

void rules_parse(struct rules *rules, const char *text, const char *source, bool ignore_case)
{
	rules->text = xstrdup(text);
	rules->ignore_case = ignore_case;

	char *rest = text_skip_bom(rules->text);
	for (char *line = text_next_line(&rest); line != NULL; line = text_next_line(&rest))
		parse_line(rules, line, source);
	for (size_t i = 0; i < rules->count; i++)
		index_rule(rules, i);
}

/* Refuses text in which no rule would match what its author meant to hide. */
static bool check_text(struct buf *content, const char *path, struct error *err)
{
	const char *text = buf_string(content);
	size_t line = 1;

	if (strlen(text) == content->len)
		return strchr(text, '\n') != NULL || strcspn(text, "\r") + 1 >= content->len ||
			error_set(err, ERROR_FAILED, "save it with LF or CRLF line ends",
				"cannot read %s: line 1 ends in CR alone", path);
	for (; *text != '\0'; text++)
		line += *text == '\n';
	return error_set(err, ERROR_FAILED, "save it as UTF-8",
		"cannot read %s: line %zu has a zero byte, as UTF-16 text does", path, line);
}

bool rules_read(struct rules *rules, const char *path, const char *source, bool ignore_case,
	struct error *err)
{
	struct buf content = {0};
	struct stat st;

	if (stat(path, &st) != 0)
		return errno == ENOENT || errno == ENOTDIR || fault_errno_error(err, "read", path);
	if (!S_ISREG(st.st_mode))
		return true;

	const bool ok = file_read(&content, path, FILE_BYTES_MAX, NULL, err) &&
		check_text(&content, path, err);
	if (ok)
		rules_parse(rules, buf_string(&content), source, ignore_case);
	buf_free(&content);
	return ok;
}

void rules_free(struct rules *rules)
{
	free(rules->items);
	free((void *)rules->negated_paths.items);
	free(rules->text);
	map_free(&rules->plain_names);
	map_free(&rules->plain_paths);
	*rules = (struct rules){0};
}

static bool applies(const struct rule *rule, bool is_folder, const struct rule_list *overridden)
{
	for (size_t i = 0; i < overridden->count; i++)
		if (overridden->items[i] == rule)
			return false;
	return is_folder || !rule->folders_only;
}

static const struct rule *match_plain(const struct rules *rules, const struct map *plain,
	const char *text, bool is_folder, const struct rule_list *overridden)
{
	size_t last = 0;

	if (!map_get(plain, text, strlen(text), &last))
		return NULL;

	const struct rule *rule = &rules->items[last];
	while (rule != NULL && !applies(rule, is_folder, overridden))
		rule = rule->earlier;
	return rule;
}

static const struct rule *later_of(const struct rule *a, const struct rule *b)
{
	return a == NULL || (b != NULL && b > a) ? b : a;
}

/* A quick test that excludes most rules. */
static bool has_ending(const struct rule *rule, const char *path, size_t len)
{
	const size_t n = rule->ending_len;

	return n == 0 ||
		(n <= len && path[len - 1] == rule->ending[n - 1] &&
			memcmp(path + len - n, rule->ending, n) == 0);
}

/* With `ignore_case`, `path` is in lower case. */
static const struct rule *match(const struct rules *rules, const char *path, bool is_folder,
	const struct rule_list *overridden)
{
	const char *name = path_name(path);
	const size_t len = strlen(path);
	const struct rule *plain =
		later_of(match_plain(rules, &rules->plain_names, name, is_folder, overridden),
			match_plain(rules, &rules->plain_paths, path, is_folder, overridden));

	for (const struct rule *rule = rules->last_wildcard;
		rule != NULL && later_of(plain, rule) == rule; rule = rule->earlier)
		if (has_ending(rule, path, len) && applies(rule, is_folder, overridden) &&
			wildcard_matches(
				rule->pattern, rule->anchored ? path : name, rules->ignore_case))
			return rule;
	return plain;
}

const struct rule *rules_match(const struct rules *rules, const char *path, bool is_folder,
	const struct rule_list *overridden)
{
	if (rules->count == 0)
		return NULL;
	if (!rules->ignore_case)
		return match(rules, path, is_folder, overridden);

	char *folded = xstrdup(path);
	lower(folded);

	const struct rule *rule = match(rules, folded, is_folder, overridden);
	free(folded);
	return rule;
}

bool rules_unignore_below(const struct rules *rules, const char *folder)
{
	if (rules->negated_paths.count == 0)
		return false;

	char *start = xasprintf("%s/", folder);
	bool open = false;

	for (size_t i = 0; !open && i < rules->negated_paths.count; i++)
		open = wildcard_reaches_below(
			rules->negated_paths.items[i]->pattern, start, rules->ignore_case);
	free(start);
	return open;
}

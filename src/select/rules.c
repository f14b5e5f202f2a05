/* Rules with no wildcard go into hash tables, since tools write files with thousands of them. */
#include "select/rules.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/fault.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/base/wildcard.h"
#include "ccsync/os/file.h"
#include "select/unicode.h"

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

/* Takes over `line`. */
static void parse_line(struct rules *rules, char *line, const char *source)
{
	struct rule rule = {.source = source, .negated = line[0] == '!'};

	strlist_take(&rules->lines, line);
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

/* A line that is kept as written, and again with its accents composed, as names may be. */
static void add_line(struct rules *rules, const char *line, const char *source)
{
	char *composed = unicode_compose(line);

	parse_line(rules, xstrdup(line), source);
	if (composed != NULL)
		parse_line(rules, composed, source);
}

/*
 * The line without the usual slips: indentation, a comment at its end, quotes, a leading "./" and
 * the backslashes of Windows. The caller frees it.
 */
static char *as_meant(const char *line)
{
	char *copy = xstrdup(line);
	struct buf meant = {0};

	for (char *at = copy; *at != '\0'; at++)
		if (strchr(" \t", at[0]) != NULL && at[1] == '#' && !isdigit((unsigned char)at[2]))
			at[1] = '\0';

	char *start = text_ends_with(copy, "\\ ") ? copy : text_trim(copy);
	const size_t len = strlen(start);
	if (len > 2 && strchr("\"'", start[0]) != NULL && start[len - 1] == start[0]) {
		start[len - 1] = '\0';
		start++;
	}
	for (char *at = start; *at != '\0'; at++)
		if (at[0] == '\\' && (at[1] == '\0' || isalnum((unsigned char)at[1])))
			at[0] = '/';
		else
			at += at[0] == '\\';
	if (start[0] == '!')
		buf_u8(&meant, (uint8_t)*start++);
	buf_add_text(&meant, start + text_starts_with(start, "./"));
	free(copy);
	return buf_detach(&meant);
}

static void check_line(struct rules *rules, const char *line, size_t number, const char *source)
{
	char *meant = as_meant(line);

	/* The usual rule for the Icon file of macOS ends in a carriage return. */
	if (meant[0] != '\0' && meant[0] != '#' && strchr(line, '\r') == NULL &&
		strcmp(meant, line) != 0) {
		strlist_take(&rules->doubts,
			xasprintf(rules->lenient
					? "line %zu: `%s` is taken to mean `%s`; write that instead"
					: "line %zu: `%s` matches nothing, here as in git; write "
					  "`%s`",
				number, line, meant));
		if (rules->lenient)
			add_line(rules, meant, source);
	}
	free(meant);
}

void rules_parse(struct rules *rules, const char *text, const char *source, bool ignore_case)
{
	char *copy = xstrdup(text), *rest = text_skip_bom(text_skip_bom(copy));
	size_t number = 0;

	rules->ignore_case = ignore_case;
	for (char *line = text_next_line(&rest); line != NULL; line = text_next_line(&rest)) {
		number++;
		if (line[0] == '#')
			continue;
		cut_trailing_spaces(line);
		add_line(rules, line, source);
		check_line(rules, line, number, source);
	}
	for (size_t i = 0; i < rules->count; i++)
		index_rule(rules, i);
	free(copy);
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
	strlist_free(&rules->lines);
	strlist_free(&rules->doubts);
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

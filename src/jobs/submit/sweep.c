/* Reads --each, and fills in {name}s. */
#include "ccsync/jobs/submit/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/braces.h"
#include "ccsync/base/log.h"
#include "ccsync/base/suggest.h"
#include "ccsync/base/text.h"
#include "ccsync/tree/glob.h"

/* A backslash makes these plain text. */
#define SPECIAL ",*?[{"

/* ---- Names and values ---- */

/* A name starts with a letter or an underscore, so that the {3} of a regular expression is none. */
static size_t name_len(const char *text)
{
	static const char letters[] =
		"0123456789-_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

	return text[0] > '9' ? strspn(text, letters) : 0;
}

/* `sweep->count` if there is none. */
static size_t find_axis(const struct sweep *sweep, const char *name, size_t len)
{
	size_t at = 0;

	while (at < sweep->count &&
		(strlen(sweep->items[at].name) != len ||
			strncmp(sweep->items[at].name, name, len) != 0))
		at++;
	return at;
}

static bool is_escape(const char *text)
{
	return text[0] == '\\' && text[1] != '\0' && strchr(SPECIAL, text[1]) != NULL;
}

static char *unescape(const char *text)
{
	struct buf plain = {0};

	for (; *text != '\0'; text++) {
		text += is_escape(text);
		buf_u8(&plain, (uint8_t)*text);
	}
	return buf_detach(&plain);
}

/* Splitting comes first, so the only braces that are left to expand are ranges. */
static bool split_values(struct sweep_axis *axis, const char *list, struct error *err)
{
	for (size_t len = 0;; list += len + 1) {
		for (len = 0; list[len] != '\0' && list[len] != ','; len++)
			len += is_escape(list + len);
		if (len == 0)
			return error_set(err, ERROR_USAGE,
				"put commas between the values, with no spaces",
				"--each %s has an empty value", axis->name);

		char *item = xstrndup(list, len);
		const bool ok = braces_expand(item, &axis->typed, err) ||
			error_set(err, ERROR_USAGE, "split it into several sweeps",
				"--each %s has too many values", axis->name);
		free(item);
		if (!ok || list[len] == '\0')
			return ok;
	}
}

bool sweep_add(struct sweep *sweep, const char *typed, struct error *err)
{
	const size_t len = name_len(typed);

	if (len == 0 || typed[len] != '=')
		return error_set(err, ERROR_USAGE,
			"write a name and its values, as in --each lr=0.1,0.01",
			"--each cannot be \"%s\"", typed);
	if (find_axis(sweep, typed, len) < sweep->count)
		return error_set(err, ERROR_USAGE, "list all of its values in one, with commas",
			"there are two --each for %.*s", (int)len, typed);

	struct sweep_axis *axis = ARRAY_PUSH(sweep);
	axis->name = xstrndup(typed, len);
	return split_values(axis, typed + len + 1, err);
}

void sweep_free(struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->count; i++) {
		free(sweep->items[i].name);
		strlist_free(&sweep->items[i].typed);
		strlist_free(&sweep->items[i].values);
	}
	free(sweep->items);
	*sweep = (struct sweep){0};
}

bool sweep_match(struct sweep *sweep, sweep_matcher *match, void *context, struct error *err)
{
	for (size_t i = 0; !sweep->restored && i < sweep->count; i++) {
		struct sweep_axis *axis = &sweep->items[i];

		strlist_free(&axis->values);
		for (size_t k = 0; k < axis->typed.count; k++) {
			const char *item = axis->typed.items[k];

			if (!tree_glob_has_wildcard(item))
				strlist_take(&axis->values, unescape(item));
			else if (!match(context, axis, item, &axis->values, err))
				return false;
		}
	}
	return true;
}

void sweep_store(const struct sweep *sweep, struct strlist *stored)
{
	for (size_t i = 0; i < sweep->count; i++) {
		const struct sweep_axis *axis = &sweep->items[i];

		for (size_t k = 0; k < axis->values.count; k++)
			strlist_take(stored, xasprintf("%s=%s", axis->name, axis->values.items[k]));
	}
}

char *sweep_spell_out(const struct sweep_axis *axis)
{
	struct buf text = {0};

	buf_printf(&text, "%s=", axis->name);
	for (size_t i = 0; i < axis->values.count; i++) {
		buf_add_text(&text, i > 0 ? "," : "");
		for (const char *at = axis->values.items[i]; *at != '\0'; at++)
			buf_printf(&text, "%s%c", strchr(SPECIAL, *at) != NULL ? "\\" : "", *at);
	}
	return buf_detach(&text);
}

void sweep_restore(struct sweep *sweep, const struct strlist *stored)
{
	sweep_free(sweep);
	sweep->restored = true;
	for (size_t i = 0; i < stored->count; i++) {
		const char *item = stored->items[i];
		const size_t len = strcspn(item, "="), at = find_axis(sweep, item, len);

		if (at == sweep->count)
			ARRAY_PUSH(sweep)->name = xstrndup(item, len);
		strlist_add(&sweep->items[at].values, item + len + (item[len] == '='));
	}
}

/* ---- Tasks ---- */

static uint32_t product_from(const struct sweep *sweep, size_t first)
{
	uint64_t product = 1;

	for (size_t i = first; i < sweep->count; i++)
		product = MIN_OF(product * sweep->items[i].values.count, UINT32_MAX);
	return (uint32_t)product;
}

uint32_t sweep_size(const struct sweep *sweep)
{
	return product_from(sweep, 0);
}

uint32_t sweep_stride(const struct sweep *sweep, size_t axis)
{
	return product_from(sweep, axis + 1);
}

const char *sweep_value(const struct sweep *sweep, size_t axis, uint32_t task)
{
	const struct strlist *values = &sweep->items[axis].values;
	const uint32_t stride = sweep_stride(sweep, axis);

	return stride > 0 && values->count > 0 ? values->items[task / stride % values->count] : "";
}

char *sweep_describe(const struct sweep *sweep, uint32_t task)
{
	struct buf text = {0};

	for (size_t i = 0; i < sweep->count; i++) {
		buf_printf(&text, "%s%s=", i > 0 ? " " : "", sweep->items[i].name);
		text_quote_into(&text, sweep_value(sweep, i, task));
	}
	return buf_detach(&text);
}

/* ---- Filling in ---- */

/* The length of the name in a "{name}" that starts here, or 0. */
static size_t braced_len(const char *text)
{
	const size_t len = text[0] == '{' ? name_len(text + 1) : 0;

	return len > 0 && text[len + 1] == '}' ? len : 0;
}

/* Like sweep_next_name, for any name. ${NAME} is a shell's, and {{name}} is the text {name}. */
static const char *next_braced(const char **word, struct buf *text)
{
	for (const char *at = *word; *at != '\0'; at = *word) {
		const size_t len = braced_len(at), inner = braced_len(at + 1);

		if (len > 0) {
			*word += len + 2;
			return at + 1;
		}
		if (at[0] == '{' && inner > 0 && at[inner + 3] == '}') {
			buf_add(text, at + 1, inner + 2);
			*word += inner + 4;
		} else {
			*word += at[0] == '$' && inner > 0 ? inner + 3 : 1;
			buf_add(text, at, (size_t)(*word - at));
		}
	}
	return NULL;
}

bool sweep_next_name(const struct sweep *sweep, const char **word, struct buf *text, size_t *axis)
{
	for (const char *name; sweep->count > 0 && (name = next_braced(word, text)) != NULL;) {
		*axis = find_axis(sweep, name, name_len(name));
		if (*axis < sweep->count)
			return true;
		buf_add(text, name - 1, name_len(name) + 2);
	}
	buf_add_text(text, *word);
	*word += strlen(*word);
	return false;
}

void sweep_fill(const struct sweep *sweep, const struct strlist *words, uint32_t task,
	struct strlist *filled)
{
	for (size_t i = 0; i < words->count; i++) {
		const char *rest = words->items[i];
		struct buf word = {0};

		for (size_t axis = 0; sweep_next_name(sweep, &rest, &word, &axis);)
			buf_add_text(&word, sweep_value(sweep, axis, task));
		strlist_take(filled, buf_detach(&word));
	}
}

static void list_names(const struct strlist *words, struct strlist *names)
{
	struct buf ignored = {0};

	for (size_t i = 0; i < words->count; i++) {
		const char *rest = words->items[i];

		for (const char *name; (name = next_braced(&rest, &ignored)) != NULL;)
			strlist_take(names, xstrndup(name, name_len(name)));
	}
	buf_free(&ignored);
}

static bool refuse_unknown(const struct strlist *known, const char *name, struct error *err)
{
	const char *meant = suggest_closest(name, (const char *const *)known->items, known->count);

	(void)error_set(err, ERROR_USAGE, NULL, "no --each gives values for {%s}", name);
	if (meant != NULL)
		return error_hint(err, "did you mean {%s}?", meant);
	return error_hint(
		err, "add --each %s=A,B, or write {{%s}} for the text {%s}", name, name, name);
}

bool sweep_check_words(const struct sweep *sweep, const struct strlist *options,
	const struct strlist *words, struct error *err)
{
	struct strlist known = {0}, used = {0}, misplaced = {0};
	bool ok = true;

	if (sweep->count == 0)
		return true;
	for (size_t i = 0; i < sweep->count; i++)
		strlist_add(&known, sweep->items[i].name);
	list_names(words, &used);
	list_names(options, &misplaced);
	if (misplaced.count > 0)
		ok = error_set(err, ERROR_USAGE, "in a log's name, %a stands for the task's number",
			"{%s} cannot be filled in among sbatch's options, which all tasks share",
			misplaced.items[0]);
	for (size_t i = 0; ok && i < used.count; i++)
		ok = strlist_has(&known, used.items[i]) ||
			refuse_unknown(&known, used.items[i], err);
	for (size_t i = 0; ok && i < known.count; i++)
		if (!strlist_has(&used, known.items[i]))
			log_warning("no argument has {%s}, so its values only repeat the job",
				known.items[i]);
	strlist_free(&known);
	strlist_free(&used);
	strlist_free(&misplaced);
	return ok;
}

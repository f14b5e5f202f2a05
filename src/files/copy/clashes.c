/* Looks for two sources with one target, before anything is written. */
#include "files/copy/clashes.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"

static bool may_clash(const struct copy_operand *operands, size_t count)
{
	struct map names = {0};
	bool may = false;

	for (size_t i = 0; !may && count > 1 && i < count; i++) {
		const char *name = path_name(operands[i].at.path);

		may = !operands[i].named || map_get(&names, name, strlen(name), NULL);
		map_put(&names, name, strlen(name), i);
	}
	map_free(&names);
	return may;
}

/* Each target that has been met, and its source. */
struct claims {
	struct map by_target;   /* to an index in `sources` */
	struct listing sources; /* their paths are as messages show them */
};

static bool refuse(const struct copy_request *request, const char *first, const char *second,
	const char *to, struct error *err)
{
	char *renamed = xasprintf("2-%s", path_name(to));
	char *path = path_join(request->target.path, renamed);
	char *source = text_quote(second);
	char *target = location_word(&(struct location){request->target.remote, path});

	(void)error_set(err, ERROR_FAILED, NULL,
		"nothing was copied: %s and %s would both get the name %s", first, second, to);
	(void)error_hint(err,
		"give each a name of its own, as in `ccsync cp -r %s %s`; within a project, pull "
		"and "
		"push keep their folders",
		source, target);
	free(target);
	free(source);
	free(path);
	free(renamed);
	return false;
}

static bool claim_target(const struct copy_request *request, struct claims *claims,
	const struct tree *tree, const struct copy_item *item, struct error *err)
{
	char *from = tree_display(tree, item->from);
	const size_t len = strlen(item->to);
	size_t index = 0;
	bool ok = true;

	if (claims->sources.items != NULL && map_get(&claims->by_target, item->to, len, &index)) {
		const struct listing_entry *first = &claims->sources.items[index];

		ok = (first->stamp.type == STAMP_FOLDER && item->source.type == STAMP_FOLDER) ||
			strcmp(first->path, from) == 0 ||
			refuse(request, first->path, from, item->to, err);
	} else {
		map_put(&claims->by_target, arena_copy(&claims->sources.strings, item->to, len),
			len, claims->sources.count);
		listing_add(&claims->sources,
			&(struct listing_entry){.path = from, .stamp = item->source});
	}
	free(from);
	return ok;
}

bool copy_clashes_check(const struct copy_request *request, const struct copy_operand *operands,
	size_t count, struct error *err)
{
	if (!may_clash(operands, count))
		return true;

	struct claims claims = {0};
	struct copy_report told_later = {0};
	bool ok = true;

	for (size_t at = 0, batch = 0; ok && at < count; at += batch) {
		struct copy_sources sources = {0};

		batch = copy_sources_batch(&operands[at], count - at);
		ok = copy_sources_list(&sources, &operands[at], batch, request, &told_later, err);
		for (size_t i = 0; ok && i < sources.items.count; i++)
			ok = claim_target(
				request, &claims, sources.tree, &sources.items.items[i], err);
		copy_sources_free(&sources);
	}
	copy_report_free(&told_later);
	map_free(&claims.by_target);
	listing_free(&claims.sources);
	return ok;
}

#include "ccsync/cli/commands/files/endpoints.h"

bool admission_open(struct admission *admission, const struct endpoint *endpoint, struct error *err)
{
	struct layout survey = {0};

	*admission = (struct admission){endpoint_storage(endpoint)};

	/* A survey may need the channel for a command, so it cannot wait until a stat is on it. */
	const bool ok = layout_get(&survey, &admission->storage, err);
	layout_free(&survey);
	return ok;
}

bool admission_check(void *context, const char *path, bool tree, struct error *err)
{
	struct admission *admission = context;

	admission->passed[tree] = admission->passed[tree] ||
		storage_check_write(&admission->storage, path, tree, &admission->note, err);
	return admission->passed[tree];
}

bool admission_fits(
	void *context, const char *root, uint64_t bytes, uint64_t files, struct error *err)
{
	const struct admission *admission = context;

	return storage_admit(&admission->storage, root, bytes, files, err);
}

/* Says beforehand that a push or a copy cannot fit, and afterwards which limit a write hit. */
#include "ccsync/storage/disk_space.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/storage/quota.h"

/* Below these, asking would cost a noticeable part of the push. */
enum { LARGE_BYTES = 50 * 1000 * 1000, LARGE_FILES = 2000 };

#define FEWER_BYTES "free some space there, or leave large files out (.ccsyncignore, for a push)"
#define FEWER_FILES                                                                                \
	"remove small files there or pack them with tar, or leave them out (.ccsyncignore, for a " \
	"push)"

static bool check_fit(const struct path_info *info, const struct quota *quota, uint64_t bytes,
	uint64_t files, struct error *err)
{
	const bool bytes_fit = quota_fits(&quota->bytes, bytes);

	if (bytes_fit && quota_fits(&quota->files, files))
		return true;

	char *figures = quota_text(quota);
	char *need = bytes_fit ? xasprintf("%" PRIu64 " more files", files)
			       : xasprintf("%s more", text_size(bytes).text);

	(void)error_set(err, ERROR_FAILED, NULL, "nothing was sent: %s will not fit in %s; %s",
		need, info->shown, figures);
	err->fault = FAULT_WILL_NOT_FIT;
	err->side = SIDE_REMOTE;
	free(need);
	free(figures);
	return error_hint(err, "%s; the setting `check_space = no` skips this check",
		bytes_fit ? FEWER_FILES : FEWER_BYTES);
}

static bool is_worth_checking(const struct storage_context *storage, uint64_t bytes, uint64_t files)
{
	return (bytes >= LARGE_BYTES || files >= LARGE_FILES) &&
		!storage->destination->skip_space_check;
}

bool disk_space_check_at(const struct storage_context *storage, const struct path_info *info,
	uint64_t bytes, uint64_t files, struct error *err)
{
	struct quota_report quotas;

	if (!is_worth_checking(storage, bytes, files))
		return true;
	if (!quota_measure(&quotas, storage->remote, info, err))
		return false;
	if (info->area != LAYOUT_SCRATCH || !info->layout.site.soft_scratch_quota)
		return check_fit(info, &quotas.site, bytes, files, err) &&
			check_fit(info, &quotas.disk, bytes, files, err);
	if (!quota_fits(&quotas.site.bytes, bytes))
		log_warning("this takes %s over its soft quota", quotas.site.label);
	return true;
}

bool disk_space_check(const struct storage_context *storage, const char *path, uint64_t bytes,
	uint64_t files, struct error *err)
{
	struct path_info info = {0};
	const bool ok = !is_worth_checking(storage, bytes, files) ||
		(path_info_get(&info, storage, path, err) &&
			disk_space_check_at(storage, &info, bytes, files, err));

	path_info_free(&info);
	return ok;
}

/* True if new files at the path would not belong to the group whose space this is. */
static bool group_is_wrong(struct remote *remote, const struct path_info *info)
{
	enum { GROUP, NEAREST, PARENT };
	char *parent = path_parent(info->probe.there.resolved);
	const char *const paths[] = {[GROUP] = info->root->resolved,
		[NEAREST] = info->probe.there.resolved,
		[PARENT] = parent};
	struct listing_entry found[COUNT_OF(paths)];
	struct error ignored;
	const bool ok = probe_stat(remote, paths, COUNT_OF(paths), found, &ignored);

	free(parent);
	if (!ok || (found[GROUP].stamp.mode & S_ISGID) == 0)
		return false;

	const struct listing_entry *folder =
		&found[found[NEAREST].stamp.type == STAMP_FOLDER ? NEAREST : PARENT];
	return folder->gid != found[GROUP].gid || (folder->stamp.mode & S_ISGID) == 0;
}

static void explain_wrong_group(
	const struct path_info *info, const struct quota_report *quotas, struct error *err)
{
	char *figures = quotas->personal.bytes.limit > 0 ? quota_text(&quotas->personal) : NULL;

	(void)error_set(err, ERROR_FAILED,
		"`ccsync doctor --fix` repairs a project's group; elsewhere use chgrp and chmod "
		"g+s",
		"cannot write %s: quota exceeded for the wrong group, since its folder does not "
		"pass on %s%s%s",
		info->shown, path_info_group(info), figures != NULL ? "; " : "",
		figures != NULL ? figures : "");
	free(figures);
}

/* The unfinished file was removed, which may have freed many bytes but only one inode. */
static bool lacks_files(const struct quota *quota)
{
	const double nearly = 0.9;

	return quota_share(&quota->files) >= nearly &&
		quota_share(&quota->files) > quota_share(&quota->bytes);
}

static void explain_limit(const struct path_info *info, const struct quota *quota, enum fault fault,
	struct error *err)
{
	const bool files = fault == FAULT_NO_INODES || lacks_files(quota);
	char *figures = quota_text(quota);

	(void)error_set(err, ERROR_FAILED, files ? FEWER_FILES : FEWER_BYTES,
		"cannot write %s: %s (the limit on %s); the unfinished files were removed, and %s",
		info->shown, fault_text(fault == FAULT_NO_INODES ? FAULT_NO_SPACE : fault),
		files ? "the number of files" : "bytes", figures);
	free(figures);
}

static void explain(struct remote *remote, const struct path_info *info,
	const struct quota_report *quotas, enum fault fault, struct error *err)
{
	const struct strlist *command = &info->layout.site.lists[SITE_QUOTA_COMMAND];
	const bool by_quota = quotas->site.bytes.limit > 0 &&
		(fault == FAULT_QUOTA ||
			quota_fullness(&quotas->site) > quota_fullness(&quotas->disk));

	if (fault == FAULT_QUOTA && info->area == LAYOUT_GROUP &&
		quota_fullness(&quotas->site) < 1 && group_is_wrong(remote, info)) {
		explain_wrong_group(info, quotas, err);
	} else if (by_quota) {
		explain_limit(info, &quotas->site, fault, err);
	} else if (quotas->disk.bytes.limit > 0 && fault != FAULT_QUOTA) {
		explain_limit(info, &quotas->disk, fault, err);
	} else {
		(void)fault_error(err, fault, "write", info->shown);
		if (info->layout.has_quota_command && command->count > 0)
			(void)error_hint(
				err, "`ccsync run %s` shows which limit it is", command->items[0]);
	}
}

bool disk_space_explain_full(const struct storage_context *storage, const char *path,
	enum fault fault, struct error *err)
{
	struct path_info info = {0};
	struct quota_report quotas;

	if (path_info_get(&info, storage, path, err) &&
		quota_measure(&quotas, storage->remote, &info, err)) {
		explain(storage->remote, &info, &quotas, fault, err);
	} else {
		char *shown = path_info_name(storage, path);

		(void)fault_error(err, fault, "write", shown);
		free(shown);
	}
	path_info_free(&info);
	return false;
}

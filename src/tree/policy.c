/* The rules that the local tree and the SFTP tree share. */
#include "tree/policy.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"

bool policy_lease_has_expired(int64_t age)
{
	return llabs(age) >= POLICY_LEASE_EXPIRY_SECONDS;
}

bool policy_lease_needs_renewal(int64_t age)
{
	return llabs(age) >= POLICY_LEASE_RENEW_SECONDS;
}

char *policy_trash_path(const char *batch, const char *path, unsigned taken)
{
	return taken == 0 ? path_join(batch, path) : xasprintf("%s/%s.%u", batch, path, taken);
}

const struct change *policy_root_change(const struct tree_apply *apply)
{
	for (size_t i = 0; i < apply->count; i++)
		if (apply->changes[i].kind == CHANGE_MKDIR)
			return apply->changes[i].path[0] == '\0' ? &apply->changes[i] : NULL;
	return NULL;
}

/* The owner must be able to fill a new folder. */
mode_t policy_mkdir_mode(const struct change *change)
{
	return change != NULL ? (change->mode & 0777) | S_IRWXU : 0777;
}

mode_t policy_new_folder_mode(const struct change *change, mode_t made, bool root_is_setgid)
{
	const mode_t mode =
		change->mode_rule == CHANGE_MODE_EXACT ? change->mode | S_IRWXU : made & 07777;

	return mode | (root_is_setgid ? S_ISGID : made & S_ISGID);
}

static mode_t requested_mode(const struct change *change, mode_t mask)
{
	return change->mode_rule == CHANGE_MODE_EXACT ? change->mode : change->mode & 0777 & ~mask;
}

static mode_t mode_after(const struct change *change, mode_t old, mode_t mask)
{
	const mode_t set = change->mode_rule == CHANGE_MODE_KEEP ? change->mode_changed : 07777;

	return (old & ~set) | (requested_mode(change, mask) & set);
}

mode_t policy_temporary_mode(const struct change *change, const struct stamp *old)
{
	return (old->type == STAMP_FILE ? 0 : change->mode & 0777) | S_IRUSR | S_IWUSR;
}

mode_t policy_mode_for_other_group(mode_t mode)
{
	const mode_t common = mode & mode >> 3 & S_IRWXO;

	return (mode_t)((mode & 07700) | common << 3 | common);
}

mode_t policy_file_mode(const struct change *change, const struct stamp *old, mode_t mask)
{
	return old->type == STAMP_FILE ? mode_after(change, old->mode & 0777, mask)
				       : requested_mode(change, mask);
}

mode_t policy_existing_mode(const struct change *change, const struct stamp *found, mode_t mask)
{
	return mode_after(change, found->mode, mask) |
		(found->type == STAMP_FOLDER ? found->mode & S_ISGID : 0);
}

bool policy_must_sync(const struct tree_apply *apply, const struct change *change)
{
	return apply->durable == TREE_DURABLE_ALL ||
		(apply->durable == TREE_DURABLE_REPLACEMENTS &&
			change->expect.type != STAMP_ABSENT);
}

int64_t policy_arrival_second(
	const struct stamp *old, uint64_t size, int64_t second, int64_t too_late)
{
	const int64_t before = old->mtime_ns / NS_PER_SECOND;

	if (old->type == STAMP_FILE && old->size == size && second <= before && before < too_late)
		return before + 1;
	return second;
}

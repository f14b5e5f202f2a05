/* What the tasks of one apply share. */
#include "tree/sftp/apply/run.h"

#include <string.h>

bool sftp_run_stopped(const struct sftp_run *run)
{
	return run->sftp->broken || run->lease.state == SFTP_LEASE_REFUSED ||
		run->full != FAULT_NONE;
}

bool sftp_run_check(const struct sftp_run *run, struct error *err)
{
	if (!sftp_client_check(run->sftp, err))
		return false;
	if (run->lease.state == SFTP_LEASE_REFUSED) {
		*err = run->lease.error;
		return false;
	}
	return run->full == FAULT_NONE ||
		tree_error(&run->tree->tree, run->full, "write to", "", err);
}

void sftp_run_step(struct sftp_run *run)
{
	sftp_lease_keep(&run->lease);
	sftp_client_step(run->sftp);
}

void sftp_run_settle(struct sftp_run *run)
{
	while (run->unsettled > 0)
		sftp_run_step(run);
}

void sftp_run_note_vacated(struct sftp_run *run, const char *path, const struct stamp *stamp)
{
	if (stamp->type != STAMP_FILE)
		return;
	map_put(&run->vacated_index, path, strlen(path), run->vacated.count);
	ARRAY_PUSH(&run->vacated)->stamp = *stamp;
}

struct stamp sftp_run_predecessor(const struct sftp_run *run, const char *path, struct stamp found)
{
	size_t index = 0;

	if (found.type == STAMP_ABSENT && map_get(&run->vacated_index, path, strlen(path), &index))
		return run->vacated.items[index].stamp;
	return found;
}

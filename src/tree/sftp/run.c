/* What the tasks of one apply share. */
#include "ccsync/tree/sftp/run.h"

#include <stdlib.h>
#include <string.h>

bool sftp_run_stopped(const struct sftp_run *run)
{
	return run->sftp->broken || run->lease.state == SFTP_LEASE_REFUSED ||
		run->full != FAULT_NONE;
}

void sftp_run_pump(struct sftp_run *run)
{
	sftp_lease_keep(run);
	sftp_pump(run->sftp);
}

void sftp_run_settle(struct sftp_run *run)
{
	while (run->unsettled > 0)
		sftp_run_pump(run);
}

static uint32_t root_mode(const struct apply *apply)
{
	for (size_t i = 0; i < apply->count; i++)
		if (apply->changes[i].kind == CHANGE_MKDIR && apply->changes[i].path[0] == '\0')
			return (apply->changes[i].mode & 0777) | S_IRWXU;
	return 0777;
}

void sftp_run_make_root(struct sftp_run *run)
{
	char *root = sftp_tree_path(run->tree, "");
	const struct sftp_to nobody = {run->sftp};

	for (char *slash = strchr(root + 1, '/'); slash != NULL && slash[1] != '\0';
		slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		sftp_ask_set(nobody, SFTP_MKDIR, root, sftp_attrs_mode(0777));
		*slash = '/';
	}
	sftp_ask_set(nobody, SFTP_MKDIR, root, sftp_attrs_mode(root_mode(run->apply)));
	sftp_ask_path((struct sftp_to){run->sftp, &run->root_job, &run->root}, SFTP_STAT, root);
	free(root);
}

bool sftp_run_group(const struct sftp_run *run, uint32_t *gid)
{
	*gid = run->root.attrs.gid;
	return (run->root.attrs.fields & SFTP_HAS_OWNER) && (run->root.attrs.mode & S_ISGID);
}

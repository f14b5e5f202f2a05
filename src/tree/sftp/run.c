/* What the tasks of one apply share. */
#include "ccsync/tree/sftp/run.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/sftp/diagnose.h"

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
	run->root_asked_for = true;
	free(root);
}

/* Tries again, and climbs for as long as it is the parent that is missing. */
enum fault sftp_run_root_fault(struct sftp_run *run)
{
	struct sftp_job job = {0};
	struct sftp_answer above = {SFTP_MISSING}, made = {0}, found = {0}, space = {0};
	char *path = sftp_tree_path(run->tree, "");

	while (above.status == SFTP_MISSING && path_name(path)[0] != '\0') {
		char *parent = path_parent(path);
		const char *folder = parent[0] != '\0' ? parent : ".";

		sftp_ask_path((struct sftp_to){run->sftp, &job, &above}, SFTP_STAT, folder);
		sftp_ask_set((struct sftp_to){run->sftp, &job, &made}, SFTP_MKDIR, path,
			sftp_attrs_mode(root_mode(run->apply)));
		sftp_ask_path((struct sftp_to){run->sftp, &job, &found}, SFTP_LSTAT, path);
		sftp_ask_path((struct sftp_to){run->sftp, &job, &space}, SFTP_STATVFS, folder);
		sftp_wait(run->sftp, &job);
		free(path);
		path = parent;
	}

	enum fault fault = made.status == SFTP_FAILURE ? sftp_diagnose(&space, 0, FAULT_QUOTA)
						       : sftp_fault(made.status);
	if (above.status == SFTP_OK &&
		(sftp_answer_stamp(&above).type != ENTRY_FOLDER ||
			sftp_answer_stamp(&found).type == ENTRY_LINK))
		fault = FAULT_NOT_FOLDER;
	buf_free(&space.bytes);
	free(path);
	return fault;
}

bool sftp_run_group(const struct sftp_run *run, uint32_t *gid)
{
	*gid = run->root.attrs.gid;
	return (run->root.attrs.fields & SFTP_HAS_OWNER) && (run->root.attrs.mode & S_ISGID);
}

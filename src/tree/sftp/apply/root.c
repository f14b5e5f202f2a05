/* Making the root, and finding out why that failed. */
#include "tree/sftp/apply/root.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "tree/sftp/diagnose.h"

void sftp_root_make(struct sftp_root *root)
{
	struct sftp *sftp = root->tree->sftp;
	char *path = sftp_tree_path(root->tree, "");
	const struct sftp_requester nobody = {.sftp = sftp};

	for (char *slash = strchr(path + 1, '/'); slash != NULL && slash[1] != '\0';
		slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		sftp_request_set(nobody, SFTP_MKDIR, path, sftp_attrs_mode(0777));
		*slash = '/';
	}
	sftp_request_set(nobody, SFTP_MKDIR, path, sftp_attrs_mode(root->mode));
	sftp_request_path(sftp_requester(sftp, &root->job, &root->found), SFTP_STAT, path);
	root->make_requested = true;
	free(path);
}

/* Tries again, and climbs for as long as it is the parent that is missing. */
enum fault sftp_root_fault(struct sftp_root *root)
{
	struct sftp *sftp = root->tree->sftp;
	struct sftp_job job = {0};
	struct sftp_answer above = {.status = SFTP_MISSING}, made = {0}, found = {0}, space = {0};
	char *path = sftp_tree_path(root->tree, "");

	while (above.status == SFTP_MISSING && path_name(path)[0] != '\0') {
		char *parent = path_parent(path);
		const char *folder = parent[0] != '\0' ? parent : ".";

		sftp_request_path(sftp_requester(sftp, &job, &above), SFTP_STAT, folder);
		sftp_request_set(sftp_requester(sftp, &job, &made), SFTP_MKDIR, path,
			sftp_attrs_mode(root->mode));
		sftp_request_path(sftp_requester(sftp, &job, &found), SFTP_LSTAT, path);
		sftp_request_path(sftp_requester(sftp, &job, &space), SFTP_STATVFS, folder);
		sftp_client_wait(sftp, &job);
		free(path);
		path = parent;
	}

	enum fault fault = made.status == SFTP_FAILURE ? sftp_diagnose(&space, 0, FAULT_QUOTA)
						       : sftp_fault(made.status);
	if (above.status == SFTP_OK &&
		(sftp_answer_stamp(&above).type != STAMP_FOLDER ||
			sftp_answer_stamp(&found).type == STAMP_LINK))
		fault = FAULT_NOT_FOLDER;
	buf_free(&space.bytes);
	free(path);
	return fault;
}

bool sftp_root_group(const struct sftp_root *root, uint32_t *gid)
{
	*gid = root->found.attrs.gid;
	return (root->found.attrs.fields & SFTP_HAS_OWNER) && (root->found.attrs.mode & S_ISGID);
}

/* Requests about paths in a tree. */
#include "tree/sftp/tree.h"

#include <stdlib.h>

#include "ccsync/base/path.h"

char *sftp_tree_path(const struct sftp_tree *tree, const char *path)
{
	if (tree->tree.root[0] == '\0' && path[0] == '\0')
		return xstrdup(".");
	return path_from(tree->tree.root, path);
}

void sftp_tree_request(const struct sftp_tree *tree, struct sftp_job *job,
	struct sftp_answer *answer, enum sftp_verb verb, const char *path)
{
	char *whole = sftp_tree_path(tree, path);

	sftp_request_path(sftp_requester(tree->sftp, job, answer), verb, whole);
	free(whole);
}

void sftp_tree_stat_request(const struct sftp_tree *tree, struct sftp_job *job,
	struct sftp_tree_stat *answers, const char *path)
{
	answers->behind.status = SFTP_MISSING;
	sftp_tree_request(tree, job, &answers->own, SFTP_LSTAT, path);
	if (tree_follows(&tree->tree, path))
		sftp_tree_request(tree, job, &answers->behind, SFTP_STAT, path);
}

const struct sftp_answer *sftp_tree_stat_result(const struct sftp_tree_stat *answers)
{
	const bool is_link = sftp_answer_stamp(&answers->own).type == STAMP_LINK;

	return is_link && answers->behind.status == SFTP_OK ? &answers->behind : &answers->own;
}

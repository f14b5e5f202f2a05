/* The lease of the SFTP tree. It is taken and renewed alongside the changes. */
#pragma once

#include "tree/sftp/apply/root.h"

enum sftp_lease_state {
	SFTP_LEASE_HELD, /* or none is needed */
	SFTP_LEASE_PENDING,
	SFTP_LEASE_REFUSED,
};

/* Starts as {0}. Other modules only read `state` and `error`. */
struct sftp_lease {
	struct sftp_job job;
	enum sftp_lease_state state;
	struct error error; /* why it was refused */
	struct sftp_tree *tree;
	struct sftp_root *root;
	const char *holder; /* our text; NULL unless sftp_lease_take was called */
	struct sftp_answer made, text, found, probe, takeover, takeover_text;
	bool renewing;
	unsigned attempts;
	int64_t taken_at; /* by our wall clock, which also runs while the laptop sleeps */
};

/* Starts to take it. It waits only if the state folder is not known to exist. */
void sftp_lease_take(struct sftp_lease *lease, struct sftp_root *root, const char *holder);
/* Starts to renew it, if that is due. */
void sftp_lease_keep(struct sftp_lease *lease);
/* Asks for it to become TREE_OWNER, if it is held. */
void sftp_lease_release(struct sftp_lease *lease);
/* Marks it as refused, with an error that has this cause. */
void sftp_lease_refuse(struct sftp_lease *lease, enum fault fault);
void sftp_lease_free(struct sftp_lease *lease);

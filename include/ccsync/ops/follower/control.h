/*
 * Starting and waking the followers. Each project has a folder in the user's state, with its
 * follower's lock, a pipe that wakes it, and a link to the project while it has jobs to follow.
 */
#pragma once

#include "ccsync/config/project.h"

#define FOLLOWER_ARGUMENT "--follower"

/* Has the project's follower read the ledger again. False if none is running. */
bool follower_wake(const char *root);
/* The same, or starts one if the project has a job to follow. A failure is only a warning. */
void follower_start(const struct project *project);
/* After a login: wakes or starts the follower of every project that has jobs to follow. */
void follower_start_all(void);
/* After a logout: wakes all that are running. */
void follower_wake_all(void);

/* The follower's own side. */
struct follower_control {
	char *folder;
	int lock;
	int wake;   /* readable when it is woken */
	int writer; /* keeps `wake` from reaching its end */
};

/* False if the project has a follower already. Close it either way. */
bool follower_control_open(struct follower_control *control, const char *root);
/* Takes the waiting wake-ups. True if there was one. */
bool follower_control_read(const struct follower_control *control);
/*
 * With `jobs_left`, the next login starts a follower again. Returns true if a wake-up came at the
 * last moment, which no other follower will see.
 */
bool follower_control_close(struct follower_control *control, bool jobs_left);

/* Runs this program as the follower of `root`. With `remote`, it only finishes the jobs there. */
bool follower_control_spawn(const char *program, const char *root, const char *remote, int output,
	pid_t *pid, struct error *err);

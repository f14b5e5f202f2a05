/* A follower is running if its pipe has a reader. The lock only settles who gets to make the pipe.
 */
#include "ccsync/ops/follower/control.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/awaited.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/os/state_file.h"
#include "ccsync/os/userdirs.h"

#define FOLLOWERS "followers"
#define PIPE_NAME "wake"
#define LINK_NAME "project"

/* Another follower may be about to make its pipe, or to exit. */
enum { LOCK_TRIES = 250 };
static const double LOCK_PAUSE_SECONDS = 0.02;

static char *folder_of(const char *root)
{
	return state_file_user_path(FOLLOWERS, root, strlen(root));
}

/* ---- For commands ---- */

bool follower_wake(const char *root)
{
	char *folder = folder_of(root), *path = path_join(folder, PIPE_NAME);
	int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	const bool running = fd >= 0;

	if (running)
		(void)fd_write(fd, "", 1);
	fd_close(&fd);
	free(path);
	free(folder);
	return running;
}

bool follower_control_spawn(const char *program, const char *root, const char *remote, int output,
	pid_t *pid, struct error *err)
{
	const char *const argv[] = {program, FOLLOWER_ARGUMENT, root, remote, NULL};

	return process_start(&(struct process_spec){.argv = argv},
		(const int[]){PROCESS_NULL, output, PROCESS_NULL}, pid, err);
}

static void start(const char *root)
{
	char *program = platform_program_path(), *folder = folder_of(root);
	struct error err;
	pid_t pid = -1;

	if ((program != NULL || fault_errno_error(&err, "find", "the ccsync program")) &&
		file_make_folders(folder, 0700, &err) &&
		follower_control_spawn(program, root, NULL, PROCESS_NULL, &pid, &err))
		(void)process_wait(pid); /* it leaves the work to a child that is nobody's */
	else
		log_warning(
			"logs will not arrive until you run `ccsync pull-logs`: %s", err.message);
	free(folder);
	free(program);
}

static bool has_jobs_to_follow(const struct project *project, const struct destination *destination)
{
	struct ledger ledger;
	struct awaited awaited = {0};
	struct error ignored;

	ledger_open(&ledger, project, destination->name);

	const bool found = !destination->no_auto_fetch &&
		awaited_load(&awaited, &ledger, &ignored) &&
		awaited.jobs + awaited.fetched.count > 0;
	awaited_free(&awaited);
	ledger_close(&ledger);
	return found;
}

void follower_start(const struct project *project)
{
	if (project->root == NULL || follower_wake(project->root))
		return;
	for (size_t i = 0; i < project->destinations.count; i++) {
		if (has_jobs_to_follow(project, &project->destinations.items[i])) {
			start(project->root);
			return;
		}
	}
}

static void wake_all(bool or_start)
{
	char *top = userdirs_state(FOLLOWERS);
	DIR *folder = opendir(top);

	for (const struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;) {
		char *link = path_join(entry->d_name, LINK_NAME), root[PATH_BYTES_MAX] = "";

		if (readlinkat(dirfd(folder), link, root, sizeof(root) - 1) > 0 &&
			!follower_wake(root) && or_start)
			start(root);
		free(link);
	}
	if (folder != NULL)
		(void)closedir(folder);
	free(top);
}

void follower_start_all(void)
{
	wake_all(true);
}

void follower_wake_all(void)
{
	wake_all(false);
}

/* ---- For the follower ---- */

static void remove_file(const struct follower_control *control, const char *name)
{
	char *path = path_join(control->folder, name);

	(void)unlink(path);
	free(path);
}

static bool take_lock(struct follower_control *control, const char *root)
{
	char *path = path_join(control->folder, "lock");

	for (int tries = 0;
		!file_try_lock(path, &control->lock) && !follower_wake(root) && tries < LOCK_TRIES;
		tries++)
		clock_sleep(LOCK_PAUSE_SECONDS);
	free(path);
	return control->lock >= 0;
}

bool follower_control_open(struct follower_control *control, const char *root)
{
	*control = (struct follower_control){
		.folder = folder_of(root), .lock = -1, .wake = -1, .writer = -1};
	if (!take_lock(control, root))
		return false;

	char *pipe = path_join(control->folder, PIPE_NAME);
	char *link = path_join(control->folder, LINK_NAME);

	/* Those of a follower that was killed serve as they are. */
	(void)mkfifo(pipe, 0600);
	if (symlink(root, link) != 0)
		log_verbose("%s is there already", link);
	control->wake = open(pipe, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	control->writer = open(pipe, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	free(link);
	free(pipe);
	return true;
}

bool follower_control_read(const struct follower_control *control)
{
	char bytes[256];
	bool woken = false;

	while (read(control->wake, bytes, sizeof(bytes)) > 0)
		woken = true;
	return woken;
}

bool follower_control_close(struct follower_control *control, bool jobs_left)
{
	bool woken = false;

	if (control->lock >= 0) {
		if (!jobs_left)
			remove_file(control, LINK_NAME);
		remove_file(control, PIPE_NAME);
		/* The read now waits for the commands that have opened the pipe already. */
		fd_close(&control->writer);
		(void)fcntl(control->wake, F_SETFL, 0);
		woken = follower_control_read(control);
	}
	fd_close(&control->wake);
	fd_close(&control->lock);
	free(control->folder);
	control->folder = NULL;
	return woken;
}

/*
 * The follower keeps nothing but its connections: at each turn it reads the settings and the ledger
 * afresh, so it may be killed at any point. Results and hooks may take long, so they are left to a
 * child, and other jobs' logs keep arriving meanwhile.
 */
#include "ccsync/ops/follower/follower.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/awaited.h"
#include "ccsync/jobs/refresh.h"
#include "ccsync/ops/follower/control.h"
#include "ccsync/ops/follower/news.h"
#include "ccsync/ops/logs.h"
#include "ccsync/ops/session.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

/* After so many failures in a row that are not the network's, it waits for the next command. */
enum { FAILURES_MAX = 5 };
/* The pause before a host that was out of reach, or work that it cut short, is tried again. */
static const double RETRY_SECONDS = 15;

/* One remote. Times are by the wall clock, which goes on while the laptop sleeps. */
struct followed {
	char *name;
	struct remote *remote;     /* NULL while there is no connection */
	double login_at, child_at; /* before which neither is tried again */
	pid_t child;
	int child_output; /* ends when the child does; -1 if there is none */
	unsigned failures;
};

struct follower {
	const char *root;
	char *program;
	struct stat program_stat;
	struct follower_control control;
	struct {
		struct followed *items;
		size_t count, capacity;
	} remotes;
	double pause; /* between two questions to Slurm */
	unsigned settings_failures;
	/* Of the last turn. */
	double next_turn;
	bool jobs_left;
};

static double wall_time(void)
{
	return (double)clock_wall_ns() / NS_PER_SECOND;
}

static double retry_time(const struct follower *follower)
{
	return wall_time() + MIN_OF(follower->pause, RETRY_SECONDS);
}

/* A time that is further off than any pause is from before the clock was set back. */
static double or_now(const struct follower *follower, double time)
{
	const double now = wall_time();

	return time > now + follower->pause + 1 ? 0 : time;
}

static bool open_remote(
	struct remote **remote, const struct destination *destination, enum remote_login login)
{
	struct remote_options options = destination->ssh;
	struct error ignored;

	options.login = login;
	return remote_open(remote, &options, &ignored);
}

/* ---- Asking Slurm ---- */

/* The time of the last question is this file's, so that it holds for the next follower too. */
static char *asked_path(const struct ledger *ledger)
{
	return path_join(ledger->folder, "asked");
}

static void note_question(const struct ledger *ledger)
{
	const int64_t now = clock_wall_ns();
	const struct timespec time = {now / NS_PER_SECOND, now % NS_PER_SECOND};
	char *path = asked_path(ledger);
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0)
		(void)futimens(fd, (const struct timespec[]){time, time});
	fd_close(&fd);
	free(path);
}

/* Whoever first saw a job had just asked, at some point within that second. */
static double question_time(
	const struct follower *follower, const struct ledger *ledger, const struct awaited *awaited)
{
	char *path = asked_path(ledger);
	struct stat st;
	const double asked =
		stat(path, &st) == 0 ? (double)platform_mtime_ns(&st) / NS_PER_SECOND : 0;

	free(path);
	return MAX_OF(or_now(follower, asked + follower->pause),
		or_now(follower, (double)awaited->since + 1 + follower->pause));
}

static void ask(struct followed *followed, struct cluster *cluster)
{
	struct error err;

	cluster->remote = followed->remote;
	note_question(&cluster->ledger);

	const bool ok = logs_poll_in_background(cluster, &err);
	note_question(&cluster->ledger);
	remote_release_channels(followed->remote);
	followed->child_at = 0;
	if (ok || !slurm_lost_link(&err)) {
		followed->failures = ok ? 0 : followed->failures + 1;
		news_set_failure(&cluster->ledger, ok ? NULL : &err);
	}
}

/* ---- The child ---- */

static void start_child(const struct follower *follower, struct followed *followed)
{
	int ends[2] = {-1, -1};
	struct error ignored;

	followed->child_at = retry_time(follower);
	if (platform_pipe(ends) &&
		!follower_control_spawn(follower->program, follower->root, followed->name, ends[1],
			&followed->child, &ignored))
		fd_close(&ends[0]);
	followed->child_output = ends[0];
	fd_close(&ends[1]);
}

static bool finish_jobs(const char *root, const char *name)
{
	struct session session = {0};
	struct awaited awaited = {0};
	struct cluster cluster;
	struct error err;
	bool ok = chdir(root) == 0 && session_select(&session, name, SESSION_PROJECT, &err) &&
		open_remote(&session.remote, session.destination, REMOTE_LOGIN_AGAIN);

	if (ok) {
		cluster_open(&cluster, &session.project, session.destination, session.remote);
		ok = awaited_load(&awaited, &cluster.ledger, &err) &&
			logs_finish_in_background(&cluster, &awaited.fetched, &err);
		cluster_close(&cluster);
	}
	awaited_free(&awaited);
	session_close(&session);
	return ok;
}

/* ---- One turn ---- */

static void drop_connection(struct followed *followed)
{
	remote_close(followed->remote);
	followed->remote = NULL;
}

/*
 * Work gets a new attachment to the keeper, which then tests the link, and only work is worth a
 * login. False if there will be no connection until the user logs in.
 */
static bool connect_for(const struct follower *follower, struct followed *followed,
	const struct destination *destination, bool has_work)
{
	const bool logs_in = has_work && wall_time() >= or_now(follower, followed->login_at);
	struct remote *fresh = NULL;

	if (followed->remote != NULL && !has_work)
		return true;
	if (!open_remote(&fresh, destination, logs_in ? REMOTE_LOGIN_AGAIN : REMOTE_LOGIN_KEPT) &&
		logs_in)
		followed->login_at = retry_time(follower);
	drop_connection(followed);
	followed->remote = fresh;
	return fresh != NULL || remote_may_log_in_again(&destination->ssh);
}

/* Does what is due on one remote. False if there is no reason to stay for it. */
static bool serve(struct follower *follower, struct followed *followed, struct cluster *cluster,
	const struct awaited *awaited)
{
	const double now = wall_time(), never = now + 2 * follower->pause;
	const bool has_child = followed->child_output >= 0;
	const double ask_at =
		awaited->jobs > 0 ? question_time(follower, &cluster->ledger, awaited) : never;
	const double child_at = awaited->fetched.count > 0 && !has_child
		? or_now(follower, followed->child_at)
		: never;
	double work_at = MIN_OF(ask_at, child_at);

	follower->jobs_left = follower->jobs_left || awaited->jobs + awaited->fetched.count > 0;
	if ((awaited->jobs + awaited->fetched.count == 0 && !has_child) ||
		followed->failures >= FAILURES_MAX ||
		!connect_for(follower, followed, cluster->destination, now >= work_at))
		return false;
	if (followed->remote == NULL)
		work_at = MAX_OF(work_at, or_now(follower, followed->login_at));
	else if (now >= child_at)
		start_child(follower, followed);
	else if (now >= ask_at)
		ask(followed, cluster);
	follower->next_turn = MIN_OF(follower->next_turn, work_at);
	return true;
}

static bool visit(struct follower *follower, struct followed *followed, struct project *project)
{
	const struct destination *destination = NULL;
	struct awaited awaited = {0};
	struct cluster cluster;
	struct error err;

	if (!project_destination(project, followed->name, false, &destination, &err) ||
		destination->no_auto_fetch)
		return false;
	cluster_open(&cluster, project, destination, NULL);

	const bool loaded = awaited_load(&awaited, &cluster.ledger, &err);
	const bool stays = loaded && serve(follower, followed, &cluster, &awaited);

	if (!loaded)
		news_set_failure(&cluster.ledger, &err);
	awaited_free(&awaited);
	cluster_close(&cluster);
	return stays;
}

static void add_remote(struct follower *follower, const char *name)
{
	for (size_t i = 0; i < follower->remotes.count; i++)
		if (strcmp(follower->remotes.items[i].name, name) == 0)
			return;
	*ARRAY_PUSH(&follower->remotes) =
		(struct followed){.name = xstrdup(name), .child_output = -1};
}

/* False once there is no reason to stay. */
static bool take_turn(struct follower *follower)
{
	struct project project = {0};
	struct error ignored;
	bool stays = false;

	follower->next_turn = wall_time() + follower->pause;
	follower->jobs_left = false;
	if (chdir(follower->root) != 0)
		return false;
	/* The user may be in the middle of editing them. */
	if (!project_open(&project, &ignored))
		return ++follower->settings_failures < FAILURES_MAX;
	follower->settings_failures = 0;

	const bool is_there = project.root != NULL && strcmp(project.root, follower->root) == 0;
	for (size_t i = 0; is_there && i < project.destinations.count; i++)
		add_remote(follower, project.destinations.items[i].name);
	for (size_t i = 0; is_there && i < follower->remotes.count; i++) {
		if (visit(follower, &follower->remotes.items[i], &project))
			stays = true;
		else
			drop_connection(&follower->remotes.items[i]);
	}
	project_free(&project);
	return stays;
}

/* ---- Waiting ---- */

/* Returns early if a command wakes it, a keeper goes, or a child ends. */
static void wait_for_turn(struct follower *follower)
{
	const size_t count = follower->remotes.count;
	struct pollfd *fds = xcalloc(2 * count + 1, sizeof(*fds));
	const double left = follower->next_turn - wall_time();

	for (size_t i = 0; i < count; i++) {
		const struct followed *followed = &follower->remotes.items[i];

		fds[i].fd = followed->remote != NULL ? remote_keeper_socket(followed->remote) : -1;
		fds[count + i].fd = followed->child_output;
	}
	fds[2 * count].fd = follower->control.wake;
	for (size_t i = 0; i <= 2 * count; i++)
		fds[i].events = POLLIN;
	(void)poll(fds, (nfds_t)(2 * count + 1),
		left > 0 ? (int)(MIN_OF(left, follower->pause) * 1000) + 1 : 0);
	(void)follower_control_read(&follower->control);
	for (size_t i = 0; i < count; i++) {
		struct followed *followed = &follower->remotes.items[i];

		if (fds[i].revents != 0)
			drop_connection(followed);
		if (fds[count + i].revents != 0) {
			fd_close(&followed->child_output);
			(void)process_wait(followed->child);
		}
	}
	free(fds);
}

/* A keeper makes way for any other version, so an old follower would end the new one's login. */
static bool was_upgraded(const struct follower *follower)
{
	struct stat st;

	return stat(follower->program, &st) == 0 &&
		(st.st_ino != follower->program_stat.st_ino ||
			platform_mtime_ns(&st) != platform_mtime_ns(&follower->program_stat));
}

static bool follow(const char *root)
{
	struct follower follower = {.root = root, .program = platform_program_path()};
	struct error ignored;
	bool again =
		follower.program != NULL && stat(follower.program, &follower.program_stat) == 0;
	bool upgraded = false;
	pid_t successor = -1;

	if (!refresh_pause(&follower.pause, &ignored))
		follower.pause = REFRESH_PAUSE_SECONDS;
	while (again) {
		if (follower_control_open(&follower.control, root))
			while (!(upgraded = was_upgraded(&follower)) && take_turn(&follower))
				wait_for_turn(&follower);
		again = follower_control_close(&follower.control, follower.jobs_left) && !upgraded;
	}

	const bool ok = !upgraded ||
		follower_control_spawn(
			follower.program, root, NULL, PROCESS_NULL, &successor, &ignored);
	for (size_t i = 0; i < follower.remotes.count; i++) {
		drop_connection(&follower.remotes.items[i]);
		fd_close(&follower.remotes.items[i].child_output);
		free(follower.remotes.items[i].name);
	}
	free(follower.remotes.items);
	free(follower.program);
	return ok;
}

bool follower_run_if_asked(int argc, char **argv, int *status)
{
	if ((argc != 3 && argc != 4) || strcmp(argv[1], FOLLOWER_ARGUMENT) != 0)
		return false;
	(void)log_listen((struct log_listener){0});

	const bool ok =
		argc == 4 ? finish_jobs(argv[2], argv[3]) : process_detach() && follow(argv[2]);
	*status = ok ? EXIT_SUCCESS : EXIT_FAILURE;
	return true;
}

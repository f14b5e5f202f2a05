/* Starting programs and collecting what they print. */
#include "ccsync/os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ccsync/base/fault.h"
#include "ccsync/base/strlist.h"
#include "ccsync/os/fd.h"
#include "ccsync/os/platform.h"

enum { READ_STEP = 64 * 1024 };

static bool is_named_in(const char *const *changes, const char *variable)
{
	const size_t len = strcspn(variable, "=");

	for (; changes != NULL && *changes != NULL; changes++)
		if (strcspn(*changes, "=") == len && strncmp(*changes, variable, len) == 0)
			return true;
	return false;
}

static void build_environment(struct strlist *env, const char *const *changes)
{
	for (char **variable = platform_environment(); *variable != NULL; variable++)
		if (!is_named_in(changes, *variable))
			strlist_add(env, *variable);
	for (; changes != NULL && *changes != NULL; changes++)
		if (strchr(*changes, '=') != NULL)
			strlist_add(env, *changes);
}

bool process_start(const struct process_spec *spec, const int fds[3], pid_t *pid, struct error *err)
{
	char *no_variables[] = {NULL};
	struct strlist env = {0}, argv = {0};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t defaults;

	build_environment(&env, spec->env);
	strlist_add(&argv, spec->argv[0]);
	for (size_t i = 1; spec->argv[i] != NULL; i++)
		strlist_add(&argv, spec->argv[i]);
	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < 3; i++) {
		if (fds[i] == PROCESS_NULL)
			posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
		else
			posix_spawn_file_actions_adddup2(&actions, fds[i], i);
	}
	if (spec->folder != NULL)
		platform_spawn_in(&actions, spec->folder);
	sigemptyset(&defaults);
	sigaddset(&defaults, SIGPIPE);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &defaults);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

	errno = posix_spawnp(pid, spec->argv[0], &actions, &attributes, argv.items,
		env.count > 0 ? env.items : no_variables);
	const bool ok = errno == 0 || fault_errno_error(err, "run", spec->argv[0]);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	strlist_free(&argv);
	strlist_free(&env);
	return ok;
}

int process_wait(pid_t pid)
{
	int status = 0;

	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			return EXIT_FAILURE;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool process_detach(void)
{
	sigset_t none;

	/* Before the caller goes on, since its terminal may close at once. */
	platform_close_from(STDERR_FILENO + 1);
	(void)setsid();

	const pid_t child = fork();
	if (child > 0)
		_exit(EXIT_SUCCESS);
	sigemptyset(&none);
	(void)sigprocmask(SIG_SETMASK, &none, NULL);
	(void)signal(SIGTERM, SIG_DFL);
	(void)signal(SIGCHLD, SIG_DFL);
	(void)signal(SIGPIPE, SIG_IGN);
	return child == 0 && setsid() >= 0;
}

static void write_input(struct pollfd *pipe, struct reader *input)
{
	const ssize_t step = input->left > 0 ? write(pipe->fd, input->next, input->left) : 0;
	const uint8_t *written = NULL;

	if (step > 0)
		(void)reader_take(input, (size_t)step, &written);
	if (input->left == 0 || (step < 0 && errno != EAGAIN && errno != EINTR))
		fd_close(&pipe->fd);
}

static void read_output(struct pollfd *pipe, struct buf *out)
{
	const ssize_t step = read(pipe->fd, buf_reserve(out, READ_STEP), READ_STEP);

	if (step > 0)
		out->len += (size_t)step;
	else if (step == 0 || errno != EINTR)
		fd_close(&pipe->fd);
}

static bool exchange(struct pollfd ours[3], struct reader input, struct process_result *result)
{
	fd_set_nonblocking(ours[0].fd);
	while (ours[1].fd >= 0 || ours[2].fd >= 0) {
		if (poll(ours, 3, -1) < 0)
			continue;
		if (ours[0].revents != 0)
			write_input(&ours[0], &input);
		if (ours[1].revents != 0)
			read_output(&ours[1], &result->out);
		if (ours[2].revents != 0)
			read_output(&ours[2], &result->errors);
		if (result->out.len + result->errors.len > PROCESS_OUTPUT_MAX)
			return false;
	}
	return true;
}

bool process_capture(const struct process_spec *spec, const struct buf *input,
	struct process_result *result, struct error *err)
{
	struct pollfd ours[3] = {{.fd = -1, .events = POLLOUT}, {.fd = -1, .events = POLLIN},
		{.fd = -1, .events = POLLIN}};
	int theirs[3] = {-1, -1, -1};
	pid_t pid = -1;
	bool started = true;

	for (int i = 0; started && i < 3; i++) {
		int ends[2] = {-1, -1};

		started = platform_pipe(ends) || fault_errno_error(err, "run", spec->argv[0]);
		ours[i].fd = ends[i == 0];
		theirs[i] = ends[i != 0];
	}
	started = started && process_start(spec, theirs, &pid, err);
	for (int i = 0; i < 3; i++)
		fd_close(&theirs[i]);

	const bool ok = started &&
		(exchange(ours, input != NULL ? reader_of(input) : (struct reader){0}, result) ||
			error_set(err, ERROR_FAILED, "run it by hand to see why",
				"%s printed more than %d MiB", spec->argv[0],
				PROCESS_OUTPUT_MAX >> 20));
	for (int i = 0; i < 3; i++)
		fd_close(&ours[i].fd);
	if (started)
		result->status = process_wait(pid);
	return ok;
}

void process_result_free(struct process_result *result)
{
	buf_free(&result->out);
	buf_free(&result->errors);
}

/* The loop that joins the keyboard, the model, the workers and the screen. */
#include "cli/browse/screen.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/os/clock.h"
#include "cli/browse/draw.h"
#include "cli/browse/keys.h"
#include "cli/browse/workers.h"

enum { ESCAPE_WAIT_MS = 50, BUSY_WAIT_MS = 100, IDLE_WAIT_MS = 500, WORK_KEY_COLUMNS = 8 };

static int key_for(int code)
{
	static const int table[][2] = {{KEY_UP, KEYS_UP}, {KEY_DOWN, KEYS_DOWN},
		{KEY_LEFT, KEYS_LEFT}, {KEY_RIGHT, KEYS_RIGHT}, {KEY_PPAGE, KEYS_PAGE_UP},
		{KEY_NPAGE, KEYS_PAGE_DOWN}, {KEY_HOME, KEYS_HOME}, {KEY_END, KEYS_END},
		{KEY_DC, KEYS_DELETE}, {KEY_BACKSPACE, KEYS_BACKSPACE}, {'\b', KEYS_BACKSPACE},
		{KEY_ENTER, KEYS_ENTER}, {'\r', KEYS_ENTER}};

	for (size_t i = 0; i < COUNT_OF(table); i++)
		if (table[i][0] == code)
			return table[i][1];
	return code < KEY_MIN ? code : 0;
}

static void ignore_signal(int number)
{
	(void)number;
}

static const char *editor_command(void)
{
	const char *const choices[] = {getenv("EDITOR"), getenv("VISUAL")};

	for (size_t i = 0; i < COUNT_OF(choices); i++)
		if (choices[i] != NULL && choices[i][0] != '\0')
			return choices[i];
	return "\"$(command -v sensible-editor || command -v nano || echo vi)\"";
}

/* $EDITOR is a shell command, which may have options. The path stays an argument. */
static bool run_editor(const char *path)
{
	char *script = xasprintf("%s \"$1\"", editor_command());
	const struct process_spec spec = {
		.argv = (const char *[]){"sh", "-c", script, "sh", path, NULL}};
	const int fds[3] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
	struct sigaction before;
	struct error ignored;
	pid_t pid = 0;

	(void)endwin();
	/* Ctrl-C is the editor's for now. A handler, unlike SIG_IGN, does not pass on to it. */
	(void)sigaction(SIGINT, &(struct sigaction){.sa_handler = ignore_signal}, &before);

	const bool ok = process_start(&spec, fds, &pid, &ignored) && process_wait(pid) == 0;
	(void)sigaction(SIGINT, &before, NULL);
	(void)refresh();
	free(script);
	return ok;
}

static void edit_if_asked(struct browser *browser)
{
	struct browse_task *task = browser->to_edit;

	if (task == NULL)
		return;
	browser->to_edit = NULL;
	browser_edited(browser, task,
		run_editor(task->side == SIDE_REMOTE ? task->edit.path : task->path));
}

static void exchange_tasks(struct browser *browser, struct workers *workers)
{
	struct task_queue finished;
	struct strlist notes;

	workers_collect(workers, &finished, &notes);
	for (size_t i = 0; i < notes.count; i++)
		browser_say(browser, false, "%s", notes.items[i]);
	strlist_free(&notes);
	while (finished.first != NULL)
		browser_finished(browser, task_queue_take(&finished));
	edit_if_asked(browser);
	while (browser->outbox.first != NULL)
		workers_submit(workers, task_queue_take(&browser->outbox));
	if (browser->cancel)
		workers_cancel(workers);
	browser->cancel = false;
}

/* ncurses misses a resize that comes while it starts, and all of them if $COLUMNS is exported. */
static void update_size(void)
{
	struct winsize size = {0};

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 &&
		is_term_resized(size.ws_row, size.ws_col))
		(void)resizeterm(size.ws_row, size.ws_col);
}

static void redraw(struct browser *browser, struct workers *workers)
{
	update_size();

	char *progress = workers_progress(workers, (size_t)MAX_OF(COLS - WORK_KEY_COLUMNS, 1));

	draw_browser(browser, progress);
	free(progress);
}

static void loop(struct browser *browser, struct workers *workers)
{
	double next_tick = 0;

	while (!browser->quit) {
		struct pollfd waits[] = {{.fd = STDIN_FILENO, .events = POLLIN},
			{.fd = workers_wake_fd(workers), .events = POLLIN}};

		if (clock_elapsed() >= next_tick) {
			browser_tick(browser);
			next_tick = clock_elapsed() + 1;
		}
		exchange_tasks(browser, workers);
		redraw(browser, workers);
		(void)poll(waits, COUNT_OF(waits),
			browser->long_tasks > 0 ? BUSY_WAIT_MS : IDLE_WAIT_MS);
		browser->quit = (waits[0].revents & (POLLHUP | POLLERR)) != 0;
		for (int code;
			!browser->quit && browser->to_edit == NULL && (code = getch()) != ERR;)
			keys_handle(browser, key_for(code));
	}
}

/* Of the tasks that were under way at the end, only a failed save could lose the user's work. */
static bool check_saves(struct task_queue *finished, struct error *err)
{
	bool ok = true;

	for (const struct browse_task *task = finished->first; task != NULL; task = task->next) {
		if (task->kind == TASK_SAVE && !task->ok) {
			*err = task->err;
			ok = false;
		}
	}
	task_queue_free(finished);
	return ok;
}

bool screen_run(struct browser *browser, const struct endpoint *endpoint, struct error *err)
{
	struct workers *workers = NULL;
	struct task_queue finished = {0};

	(void)setlocale(LC_CTYPE, "");
	if (!workers_start(&workers, endpoint, err))
		return false;

	SCREEN *screen = newterm(NULL, stdout, stdin);
	if (screen != NULL) {
		(void)cbreak();
		(void)noecho();
		(void)keypad(stdscr, true);
		(void)nodelay(stdscr, true);
		(void)set_escdelay(ESCAPE_WAIT_MS);
		draw_prepare();
		loop(browser, workers);
		(void)endwin();
		delscreen(screen);
		/* From here Ctrl-C ends a wait for a disk that hangs. */
		(void)signal(SIGINT, SIG_DFL);
	}
	workers_stop(workers, &finished);
	return check_saves(&finished, err) &&
		(screen != NULL ||
			error_set(err, ERROR_USAGE,
				"set TERM to one that is, such as xterm-256color",
				"cannot start the browser: this kind of terminal is not known "
				"here"));
}

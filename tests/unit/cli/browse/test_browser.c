#include <criterion/criterion.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "cli/browse/fit.h"
#include "cli/browse/keys.h"

static struct browser browser;

static void press(const char *keys)
{
	for (; *keys != '\0'; keys++)
		keys_handle(&browser, (unsigned char)*keys);
}

static struct browse_task *expect_task(enum task_kind kind)
{
	struct browse_task *task = task_queue_take(&browser.outbox);

	cr_assert_not_null(task);
	cr_assert_eq(task->kind, kind);
	task->ok = true;
	return task;
}

/* The names are separated by spaces; folders end in a slash. */
static void fill(struct listing *listing, const char *names)
{
	char *copy = xstrdup(names);

	for (char *name = strtok(copy, " "); name != NULL; name = strtok(NULL, " ")) {
		char *slash = strchr(name, '/');

		if (slash != NULL)
			*slash = '\0';
		listing_add_path(listing, name)->stamp.type =
			slash != NULL ? STAMP_FOLDER : STAMP_FILE;
	}
	listing_sort(listing);
	free(copy);
}

static void answer_list(const char *path, const char *names)
{
	struct browse_task *task = expect_task(TASK_LIST);

	cr_assert_str_eq(task->path, path);
	fill(&task->entries, names);
	if (task->other != NULL)
		fill(&task->counterparts, "a.py src/");
	browser_finished(&browser, task);
}

static const char *current(void)
{
	return pane_current(&browser.panes[browser.active])->path;
}

static void start(void)
{
	browser =
		(struct browser){.sides = {{.label = "here", .home = "/me", .project = "/me/p"},
					 {.label = "there", .home = "/home", .project = "/home/p"}},
			.page = 10};
	browser_start(&browser, (const char *[]){"/me/p", "/home/p"});
	answer_list("/me/p", "a.py src/");
	answer_list("/home/p", "a.py B.out c.out .hidden src/");

	struct browse_task *task = expect_task(TASK_COMPARE);
	struct sync_item items[] = {{.outcome = SYNC_UPDATED, .path = "a.py"},
		{.outcome = SYNC_CONFLICT, .path = "src/x/y.py"},
		{.outcome = SYNC_NEW, .path = "src/z.py"}};
	differences_from_report(&task->differences,
		&(struct sync_report){.items = items, .count = COUNT_OF(items)});
	browser_finished(&browser, task);
}

static void stop(void)
{
	browser_free(&browser);
}

TestSuite(browser, .init = start, .fini = stop);

Test(browser, going_up_puts_the_cursor_on_the_folder_that_was_left)
{
	press("h");
	answer_list("/home", "a/ p/ z/");
	cr_assert_str_eq(current(), "p");
}

Test(browser, a_late_answer_does_not_replace_a_newer_one)
{
	press("\no/etc\n");

	struct browse_task *late = expect_task(TASK_LIST);
	answer_list("/etc", "motd");
	browser_finished(&browser, late);
	cr_assert_str_eq(browser.panes[SIDE_REMOTE].path, "/etc");
}

Test(browser, a_folder_that_cannot_be_read_leaves_the_pane_as_it_was)
{
	press("\n");

	struct browse_task *task = expect_task(TASK_LIST);
	task->ok = error_set(&task->err, ERROR_FAILED, "ask", "denied");
	browser_finished(&browser, task);
	cr_assert_str_eq(browser.panes[SIDE_REMOTE].path, "/home/p");
	cr_assert_str_eq(browser.messages.items[0].text, "denied; ask");
}

Test(browser, deleting_takes_a_yes_and_only_what_is_in_sight)
{
	press("*/OUT\nd");
	cr_assert_str_eq(browser.question, "Move B.out and 1 more to the trash on there?");
	press("\n");
	cr_assert_null(browser.outbox.first);
	press("dy");

	struct browse_task *task = expect_task(TASK_REMOVE);
	cr_assert_eq(task->paths.count, 2);
	cr_assert_str_eq(task->paths.items[1], "/home/p/c.out");
	task_free(task);
}

Test(browser, copying_asks_only_if_a_name_is_taken_and_quitting_asks_while_it_runs)
{
	press("Gc");

	struct browse_task *task = expect_task(TASK_COPY);
	cr_assert_str_eq(task->path, "/me/p");
	press("gjc");
	cr_assert_eq(browser.mode, BROWSER_CONFIRM);
	press("nqn");
	cr_assert(!browser.quit && browser.outbox.first == NULL);
	browser_finished(&browser, task);
	press("q");
	cr_assert(browser.quit);
}

Test(browser, a_reload_keeps_the_cursor_and_the_selection_on_their_names)
{
	press("jj R");
	answer_list("/me/p", "");
	answer_list("/home/p", "0 1 B.out c.out");
	cr_assert_str_eq(current(), "c.out");
	cr_assert(
		pane_is_selected(&browser.panes[SIDE_REMOTE], browser.panes[SIDE_REMOTE].rows[2]));
}

Test(browser, backspace_removes_a_whole_character)
{
	press("Gr\x15"
	      "d日本\x7f\n");

	struct browse_task *task = expect_task(TASK_RENAME);
	cr_assert_str_eq(task->paths.items[0], "/home/p/c.out");
	cr_assert_str_eq(task->path, "/home/p/d日");
	task_free(task);
}

Test(browser, a_folder_bears_the_most_urgent_mark_below_it)
{
	const struct pane *pane = &browser.panes[SIDE_REMOTE];

	cr_assert_eq(browser_difference(&browser, SIDE_REMOTE, pane->rows[0]), DIFFERENCE_CONFLICT);
	cr_assert_eq(browser_difference(&browser, SIDE_REMOTE, pane->rows[1]), DIFFERENCE_CHANGED);
	cr_assert_eq(
		browser_difference(&browser, SIDE_REMOTE, pane->rows[2]), DIFFERENCE_REMOTE_ONLY);
}

/* Answers the viewer until it is content, as the screen would. Returns the bytes that it read. */
static size_t serve(const struct buf *file)
{
	size_t total = 0;

	while (browser.outbox.first != NULL) {
		struct browse_task *task = expect_task(TASK_READ);
		const size_t offset = MIN_OF(task->range.offset, file->len);

		buf_add(&task->data, file->data + offset,
			MIN_OF(task->range.length, file->len - offset));
		task->size = file->len;
		total += task->data.len;
		browser_finished(&browser, task);
	}
	viewer_move(&browser.viewer, 0, browser.page);
	return total;
}

static void expect_top(const char *text)
{
	uint64_t offset = browser.viewer.top;
	char *line = viewer_line(&browser.viewer, &offset);

	cr_assert_str_eq(line, text);
	free(line);
}

Test(browser, the_viewer_pages_through_a_large_file_without_reading_it_at_once)
{
	struct buf file = {0};

	for (int i = 0; i < 200000; i++)
		buf_printf(&file, "line %d\n", i);
	press("Gv");
	cr_assert_lt(serve(&file), file.len / 3);
	for (int i = 0; i < 10000; i++) {
		press(" ");
		serve(&file);
	}
	expect_top("line 90000");
	press("G");
	serve(&file);
	expect_top("line 199990");
	for (int i = 0; i < 50000; i++) {
		press("k");
		serve(&file);
	}
	expect_top("line 149990");
	press("g");
	serve(&file);
	expect_top("line 0");
	buf_free(&file);
}

Test(browser, following_survives_a_log_that_is_started_afresh)
{
	struct buf file = {0};

	for (int i = 0; i < 20000; i++)
		buf_printf(&file, "line %d\n", i);
	press("Gf");
	serve(&file);
	expect_top("line 19990");
	file.len = 0;
	buf_add_text(&file, "10%\r90%\t\033[1;31mred\033[0m\033]0;x\a\r\n");
	browser_tick(&browser);
	serve(&file);
	expect_top("90%     red\\x1b]0;x\\x07");
	buf_free(&file);
}

static void expect_fit(const char *text, size_t width, enum fit_rule rule, const char *wanted)
{
	char *fitted = fit_text(text, width, rule);

	cr_assert_str_eq(fitted, wanted);
	free(fitted);
}

Test(fit, a_wide_character_is_never_cut_in_half)
{
	cr_assert(setlocale(LC_CTYPE, "C.UTF-8") != NULL ||
		setlocale(LC_CTYPE, "en_US.UTF-8") != NULL);
	expect_fit("日本語", 5, FIT_CLIP, "日本 ");
	expect_fit("日本語のファイル.txt", 10, FIT_KEEP_ENDS, "日本….txt ");
	expect_fit("/a/日本語", 6, FIT_KEEP_TAIL, "…本語 ");
	expect_fit("e\xcc\x81", 2, FIT_CLIP, "e\xcc\x81 ");
	expect_fit("abc", 1, FIT_KEEP_ENDS, "…");
	expect_fit("abc", 0, FIT_KEEP_ENDS, "");
}

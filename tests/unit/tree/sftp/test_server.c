/* The SFTP tree against servers that lie, fail, hang up, or merely differ from OpenSSH. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/os/process.h"
#include "ccsync/tree/sftp.h"
#include "proxy.h"

TestSuite(sftp_server, .init = rig_enter, .fini = rig_leave);

/* Set before the proxy starts, which gets a copy. */
static struct {
	const char *text;
	size_t size;
	enum sftp_verb verb;
	enum sftp_status status;
} script;

static void is_refused(bool ok, const char *why)
{
	HOLDS(!ok && rig.err.kind == ERROR_FAILED);
	cr_assert(strstr(rig.err.message, why) != NULL, "%s", rig.err.message);
	HOLDS(!sftp_is_idle(rig.sftp));
	rig_stop();
}

static bool greets_with(const void *bytes, size_t size)
{
	int ends[2];

	cr_assert(platform_socketpair(ends) && fd_write(ends[1], bytes, size));

	const bool ok = rig_connect(ends[0]);
	close(ends[1]);
	rig_stop();
	return ok;
}

Test(sftp_server, text_from_a_start_up_file_is_quoted)
{
	static const char bytes[] = "Loading modules\n\0\0\0\5\2\0\0\0\3";

	HOLDS(!greets_with(bytes, sizeof(bytes) - 1));
	READS(rig.err.message,
		"cluster printed \"Loading modules\" where SFTP should have started");
	HOLDS(strstr(rig.err.hint, ".bashrc") != NULL);
}

Test(sftp_server, only_version_three_is_spoken)
{
	HOLDS(greets_with("\0\0\0\5\2\0\0\0\3", 9));
	HOLDS(!greets_with("\0\0\0\5\2\0\0\0\2", 9));
	HOLDS(!greets_with("\0\377\0\5\2\0\0\0\3", 9));
	READS(rig.err.message, "cluster does not speak version 3 of SFTP");
}

static void list_names(struct proxy_exchange *exchange)
{
	if (exchange->verb == SFTP_READDIR && (exchange->number == 0 || script.size > 0))
		reply_names(exchange, script.text);
}

static bool list_root(struct listing *found)
{
	return tree_list(rig.tree,
		&(struct tree_scan){.folders = (const char *[]){""}, .folder_count = 1}, found,
		&rig.err);
}

Test(sftp_server, a_listed_name_with_a_slash_is_refused)
{
	const char *const listings[] = {"../x", "/etc/passwd", "@link link/child", "a/"};

	for (size_t i = 0; i < COUNT_OF(listings); i++) {
		struct listing found = {0};

		script.text = listings[i];
		proxy_start((struct proxy_options){.after = list_names});
		is_refused(list_root(&found), "listed a name that holds a slash");
		SAME(found.count, 0);
	}
}

Test(sftp_server, a_name_is_not_both_a_link_and_a_folder)
{
	temp_folder_shell("touch ../outside/child && ln -s ../outside x");
	script.text = ". .. @x x";
	proxy_start((struct proxy_options){.after = list_names});
	READS(rig_scan("", (struct tree_scan){0}), "x@");
}

Test(sftp_server, a_listing_that_never_ends_is_refused)
{
	script.text = ".";
	script.size = 1;
	proxy_start((struct proxy_options){.after = list_names});
	is_refused(list_root(&(struct listing){0}), "lists more than");
}

/* A '#' in the script stands for the request's id, and a '+' for one that was never used. */
static void send_raw(struct proxy_exchange *exchange)
{
	if (exchange->verb != script.verb)
		return;
	exchange->reply.len = 0;
	for (size_t i = 0; i < script.size; i++)
		if (script.text[i] == '#' || script.text[i] == '+')
			buf_u32(&exchange->reply,
				exchange->id + (script.text[i] == '+' ? 1000 : 0));
		else
			buf_u8(&exchange->reply, (uint8_t)script.text[i]);
}

Test(sftp_server, replies_that_make_no_sense_end_the_call)
{
#define CASE(verb, bytes, why)                                                                     \
	{                                                                                          \
		verb, bytes, sizeof(bytes) - 1, why                                                \
	}
	const struct {
		enum sftp_verb verb;
		const char *bytes;
		size_t size;
		const char *why;
	} cases[] = {
		CASE(SFTP_LSTAT, "\177\377\377\377", "too long"),
		CASE(SFTP_LSTAT, "\0\0\0\0", "malformed"),
		CASE(SFTP_LSTAT, "\0\0\0\11\151#\0\0\0\17", "malformed"),
		CASE(SFTP_LSTAT, "\0\0\0\11\145+\0\0\0\2", "was not made"),
		CASE(SFTP_FSTAT, "\0\0\0\11\145#\0\0\0\2\0\0\0\11\145#\0\0\0\2", "was not made"),
		CASE(SFTP_OPEN, "\0\0\0\11\145#\0\0\0\0", "wrong kind"),
		CASE(SFTP_OPEN, "\0\0\0\11\147#\0\0\0\0", "wrong kind"),
		CASE(SFTP_READ, "\0\0\0\17\147#\0\0\0\6length", "more of a file"),
	};

	temp_folder_write("f", "text");
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct tree_reading reading = {.path = "f", .offset = 0, .length = TREE_WHOLE_FILE};

		script.verb = cases[i].verb;
		script.text = cases[i].bytes;
		script.size = cases[i].size;
		proxy_start((struct proxy_options){.after = send_raw});
		is_refused(tree_read(rig.tree, &reading, 1, &rig.err), cases[i].why);
		SAME(reading.data.len, 0);
	}
}

static void shorten_reads(struct proxy_exchange *exchange)
{
	if (exchange->reply.data[4] != SFTP_TYPE_DATA || exchange->reply.len - 13 <= script.size)
		return;
	exchange->reply.len = script.size + 13;
	buf_patch_u32(&exchange->reply, 0, (uint32_t)script.size + 9);
	buf_patch_u32(&exchange->reply, 9, (uint32_t)script.size);
}

Test(sftp_server, short_reads_and_replies_out_of_order_change_nothing)
{
	const char *text = rig_noise(900000);
	const size_t sizes[] = {65536, 20011};

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		script.size = sizes[i];
		proxy_start((struct proxy_options){.after = shorten_reads, .reverse = true});

		struct change change = rig_file("f");
		rig_feed((struct content){.path = "f", .text = text});
		SAME(rig_apply(&change), FAULT_NONE);

		const struct delivered *file = rig_produce(
			&(struct tree_fetch){.path = "f", .length = TREE_WHOLE_FILE}, 1, NULL);
		READS((const char *)file->bytes.data, text);
		HOLDS(hash_equal(file->end.hash, hash_of(text, strlen(text))));
		rig_finish();
		rig_stop();
	}
}

/* The proxy's process cannot assert. */
static void shell(const char *command)
{
	struct process_result result = {0};

	if (!process_capture(
		    &(struct process_spec){.argv = (const char *[]){"sh", "-c", command, NULL}},
		    NULL, &result, &rig.err) ||
		result.status != 0)
		counts->alarm = true;
	process_result_free(&result);
}

static void run_command(struct proxy_exchange *exchange)
{
	if (exchange->verb == script.verb && exchange->number == script.size)
		shell(script.text);
}

static const struct delivered *read_with(enum sftp_verb verb, size_t number, const char *command)
{
	script.verb = verb;
	script.size = number;
	script.text = command;
	proxy_start((struct proxy_options){.before = run_command});

	const struct delivered *file =
		rig_produce(&(struct tree_fetch){.path = "f", .length = TREE_WHOLE_FILE}, 1, NULL);
	rig_finish();
	HOLDS(!counts->alarm && counts->handles == 0);
	rig_stop();
	return file;
}

Test(sftp_server, a_file_replaced_just_before_it_is_opened_arrives_whole)
{
	temp_folder_write("f", "medium");
	READS((const char *)read_with(SFTP_OPEN, 0, "printf 'much longer' >g && mv g f")
			->bytes.data,
		"much longer");
	READS((const char *)read_with(SFTP_OPEN, 0, "printf tiny >g && mv g f")->bytes.data,
		"tiny");
}

Test(sftp_server, a_rewrite_that_keeps_the_size_and_the_second_is_unstable)
{
	temp_folder_write("f", rig_noise(600000));
	temp_folder_shell("touch -d '+30 seconds' f && touch -r f ../time");
	SAME(read_with(SFTP_READ, 1, "printf '!' 1<>f && touch -r ../time f")->end.fault,
		FAULT_UNSTABLE);
}

Test(sftp_server, a_file_that_appears_after_the_last_check_is_not_replaced)
{
	script.verb = SFTP_RENAME;
	script.text = "printf theirs >f";
	proxy_start((struct proxy_options){.before = run_command});
	SAME(rig_apply(&(struct change){.kind = CHANGE_FILE, .path = "f"}), FAULT_STALE);
	READS(disk_text("f"), "theirs");
	READS(disk_list("."), "f");
}

static void fail_verb(struct proxy_exchange *exchange)
{
	if (exchange->verb == script.verb && exchange->number >= script.size)
		reply_status(exchange, script.status);
}

Test(sftp_server, what_was_not_confirmed_as_written_is_never_renamed)
{
	const enum sftp_verb verbs[] = {SFTP_OPEN, SFTP_WRITE, SFTP_FSYNC, SFTP_FSTAT, SFTP_CLOSE};

	temp_folder_write("f", "old");
	for (size_t i = 0; i < COUNT_OF(verbs); i++) {
		script.verb = verbs[i];
		script.status = SFTP_FAILURE;
		proxy_start((struct proxy_options){.before = fail_verb});

		struct change change = rig_file("f");
		WORKS(rig_apply_with((struct tree_apply){
			.changes = &change, .count = 1, .durable = TREE_DURABLE_REPLACEMENTS}));
		HOLDS(fault_is_full(change.fault));
		READS(disk_text("f"), "old");
		READS(disk_list("."), "f");
		rig_stop();
	}
}

Test(sftp_server, a_folder_that_finds_no_room_is_named_as_the_cause)
{
	struct change changes[] = {{.kind = CHANGE_MKDIR, .path = "d", .mode = 0777},
		{.kind = CHANGE_FILE, .path = "d/f"}};
	struct change removal = {
		.kind = CHANGE_REMOVE, .path = "f", .expect.type = STAMP_UNKNOWN, .trash = true};

	temp_folder_make("f");
	script.verb = SFTP_MKDIR;
	script.status = SFTP_FAILURE;
	proxy_start((struct proxy_options){.before = fail_verb});
	WORKS(rig_apply_with((struct tree_apply){.changes = changes, .count = 2}));
	HOLDS(fault_is_full(changes[0].fault) && changes[1].fault == FAULT_SKIPPED);
	HOLDS(fault_is_full(rig_apply(&removal)));
	HOLDS(!rig_apply_with((struct tree_apply){.lease = "ours"}));
	HOLDS(strstr(rig.err.message, "quota") != NULL || strstr(rig.err.message, "space") != NULL);
	READS(disk_list("."), "f");
}

Test(sftp_server, a_write_that_was_confirmed_but_dropped_is_noticed)
{
	script.verb = SFTP_WRITE;
	proxy_start((struct proxy_options){.before = fail_verb});
	SAME(rig_apply(&(struct change){.kind = CHANGE_FILE, .path = "f"}), FAULT_MISMATCH);
	READS(disk_list("."), "");
}

Test(sftp_server, an_extension_that_is_offered_but_refused_is_done_without)
{
	const enum sftp_verb verbs[] = {SFTP_POSIX_RENAME, SFTP_HARDLINK};

	for (size_t i = 0; i < 2 * COUNT_OF(verbs); i++) {
		temp_folder_shell("rm -rf .ccsync && printf old >f");
		script.verb = verbs[i / 2];
		script.status = SFTP_DENIED;
		proxy_start((struct proxy_options){.before = fail_verb});

		struct change change = rig_file("f");
		change.trash = i % 2;
		WORKS(rig_apply_with(
			(struct tree_apply){.changes = &change, .count = 1, .lease = "ours"}));
		SAME(change.fault, FAULT_NONE);
		READS(disk_text("f"), "new f");
		READS(disk_text(RIG_TRASH "/f"), change.trash ? "old" : "absent");
		READS(disk_text(TREE_OWNER), "-> ours");
		READS(rig_scan("", (struct tree_scan){.skip_private = true}), "f");
		rig_stop();
	}
}

static void fail_second_rename(struct proxy_exchange *exchange)
{
	if (exchange->verb == SFTP_RENAME && exchange->number == 1)
		reply_status(exchange, SFTP_DENIED);
}

Test(sftp_server, a_replacement_in_two_steps_that_fails_puts_the_old_file_back)
{
	temp_folder_write("f", "old");
	proxy_start((struct proxy_options){.denied = "posix-rename", .before = fail_second_rename});

	struct change change = rig_file("f");
	SAME(rig_apply(&change), FAULT_DENIED);
	READS(disk_text("f"), "old");
	READS(disk_list("."), "f");
}

static void watch_modes(struct proxy_exchange *exchange)
{
	struct stat st;

	(void)exchange;
	if (lstat(script.text, &st) == 0 && (st.st_mode & 077) != 0)
		counts->alarm = true;
}

Test(sftp_server, a_private_file_is_private_after_every_request)
{
	script.text = rig_keep(tree_temporary_name("f", RIG_RUN));
	proxy_start((struct proxy_options){.after = watch_modes});
	SAME(rig_apply(&(struct change){.kind = CHANGE_FILE, .path = "f", .mode = 0600}),
		FAULT_NONE);

	struct change change = rig_file("f");
	SAME(rig_apply(&change), FAULT_NONE);
	change.expect.type = STAMP_UNKNOWN;
	SAME(rig_apply(&change), FAULT_NONE);
	HOLDS(!counts->alarm && disk_mode("f") == 0600);
}

static bool is_one_of(const char *path, const char *before, const char *after)
{
	return strcmp(disk_text(path), before) == 0 || strcmp(disk_text(path), after) == 0;
}

Test(sftp_server, a_cut_after_any_request_leaves_each_path_old_or_new)
{
	bool ok = false;

	for (size_t cut = 1; !ok; cut++) {
		struct change changes[] = {{.kind = CHANGE_REMOVE,
						   .path = "gone",
						   .expect.type = STAMP_UNKNOWN,
						   .trash = true},
			{.kind = CHANGE_MKDIR, .path = "d", .mode = 0777},
			{.kind = CHANGE_FILE, .path = "d/new", .mode = 0666},
			{.kind = CHANGE_FILE,
				.path = "f",
				.expect.type = STAMP_UNKNOWN,
				.trash = true}};

		temp_folder_shell("rm -rf d .ccsync*; printf old >f; printf old >gone");
		proxy_start((struct proxy_options){.cut_after = cut});
		ok = rig_apply_with((struct tree_apply){
			.changes = changes, .count = COUNT_OF(changes), .lease = "ours"});
		HOLDS(ok || rig.err.kind == ERROR_DISCONNECTED);
		rig_stop();
		HOLDS(is_one_of("d/new", "absent", "new d/new") && is_one_of("f", "old", "new f"));
		HOLDS(is_one_of("f", "old", "old") || is_one_of(RIG_TRASH "/f", "old", "old"));
		HOLDS(is_one_of("gone", "old", "old") ||
			is_one_of(RIG_TRASH "/gone", "old", "old"));
		for (size_t i = 0; i < COUNT_OF(changes); i++)
			HOLDS(changes[i].fault == FAULT_NONE ||
				(!ok && changes[i].fault == FAULT_SKIPPED));
		HOLDS(changes[3].fault != FAULT_NONE || is_one_of("f", "new f", "new f"));
	}
}

Test(sftp_server, a_cut_while_looking_or_reading_is_an_error_and_no_verdict)
{
	bool ok = false;

	temp_folder_shell("mkdir d && echo a >d/a && echo b >b && ln -s b l");
	for (size_t cut = 1; !ok; cut++) {
		struct tree_reading readings[] = {
			{.path = "d/a", .offset = 0, .length = TREE_WHOLE_FILE},
			{.path = "b", .offset = 0, .length = TREE_WHOLE_FILE}};
		struct listing found = {0};

		proxy_start((struct proxy_options){.cut_after = cut});
		ok = list_root(&found) && tree_stat(rig.tree, &found, &rig.err) &&
			tree_read(rig.tree, readings, 2, &rig.err);
		HOLDS(ok || rig.err.kind == ERROR_DISCONNECTED);
		HOLDS(!ok ||
			(found.count == 4 && readings[0].data.len == 2 &&
				readings[1].data.len == 2));
		buf_free(&readings[0].data);
		buf_free(&readings[1].data);
		listing_free(&found);
		rig_stop();
	}
}

/* The server's clock is two hours slow: what it makes is dated so. */
static void turn_clock_back(struct proxy_exchange *exchange)
{
	if ((exchange->verb == SFTP_MKDIR || exchange->verb == SFTP_SYMLINK) &&
		exchange->reply.data[12] == SFTP_OK)
		shell(xasprintf("cd ../home && touch -h -c -d '-2 hours' '%s'", exchange->path));
}

Test(sftp_server, ages_are_judged_by_the_servers_clock)
{
	temp_folder_shell(
		"mkdir .ccsync && touch -d '-7170 seconds' fresh && touch -d '-7230 seconds' "
		"settled && touch future && "
		"ln -s theirs " TREE_LEASE " && touch -h -d '-2 hours' " TREE_LEASE);
	proxy_start((struct proxy_options){.after = turn_clock_back});
	HOLDS(rig_stamp("fresh").racy && !rig_stamp("settled").racy && !rig_stamp("future").racy);
	HOLDS(!rig_apply_with((struct tree_apply){.lease = "ours"}) &&
		rig.err.kind == ERROR_CONFLICT);
	SAME(rig_apply(&(struct change){.kind = CHANGE_MOVE,
		     .path = "moved",
		     .from = "settled",
		     .from_expect.type = STAMP_UNKNOWN}),
		FAULT_NONE);
	HOLDS(llabs(disk_stat("moved").st_mtime - (clock_wall_seconds() - 7200)) < 60);
	READS(disk_list(TREE_STATE), "lease@");
	HOLDS(!counts->alarm);
}

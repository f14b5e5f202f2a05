/* What every tree promises about writing files. */
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/local.h"
#include "rig.h"

CONTRACT(contract_write, makes_and_replaces_files_and_says_what_they_became)
{
	const char *large = rig_noise(5000001);

	temp_folder_write("d/old", "old");

	struct change changes[] = {rig_file("d/old"), rig_file("empty"), rig_file("large")};
	const ino_t running = disk_stat("d/old").st_ino;
	rig_feed((struct content){.path = "empty", .text = ""});
	rig_feed((struct content){.path = "large", .text = large});
	WORKS(rig_apply_with((struct tree_apply){
		.changes = changes, .count = 3, .durable = TREE_DURABLE_REPLACEMENTS}));
	READS(disk_list("."), "d/ d/old empty large");
	READS(disk_text("d/old"), "new d/old");
	READS(disk_text("empty"), "");
	READS(disk_text("large"), large);
	HOLDS(disk_stat("d/old").st_ino != running);
	for (size_t i = 0; i < COUNT_OF(changes); i++) {
		const struct stamp now = rig_stamp(changes[i].path);

		SAME(changes[i].fault, FAULT_NONE);
		HOLDS(changes[i].result.type == STAMP_FILE &&
			stamp_matches(&changes[i].result, &now));
	}
}

CONTRACT(contract_write, writes_more_files_than_can_be_open)
{
	static struct change changes[301];

	cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){160, 160}), 0);
	rig_restart();
	changes[0] = (struct change){.kind = CHANGE_MKDIR, .path = "d", .mode = 0777};
	for (size_t i = 1; i < COUNT_OF(changes); i++)
		changes[i] = (struct change){
			.kind = CHANGE_FILE, .path = rig_keep(xasprintf("d/%zu", i)), .mode = 0666};
	WORKS(rig_apply_with((struct tree_apply){.changes = changes, .count = COUNT_OF(changes)}));
	for (size_t i = 1; i < COUNT_OF(changes); i++)
		if (changes[i].fault != FAULT_NONE ||
			strcmp(disk_text(changes[i].path) + 4, changes[i].path) != 0)
			cr_assert_fail("%s: %s is wrong", rig_name(), changes[i].path);
}

CONTRACT(contract_write, leaves_what_changed_while_the_content_was_on_its_way)
{
	temp_folder_make("edited removed");

	struct change changes[] = {rig_file("appeared"), rig_file("edited"), rig_file("removed")};
	changes[1].trash = true;
	rig_feed((struct content){
		.path = "appeared", .text = "ours", .meanwhile = "printf theirs >appeared"});
	rig_feed((struct content){
		.path = "edited", .text = "ours", .meanwhile = "printf theirs >edited"});
	rig_feed((struct content){.path = "removed", .text = "ours", .meanwhile = "rm removed"});
	WORKS(rig_apply_with((struct tree_apply){.changes = changes, .count = 3}));
	for (size_t i = 0; i < COUNT_OF(changes); i++)
		SAME(changes[i].fault, FAULT_STALE);
	READS(disk_list("."), "appeared edited");
	READS(disk_text("appeared"), "theirs");
	READS(disk_text("edited"), "theirs");
}

CONTRACT(contract_write, installs_nothing_that_is_not_whole_and_right)
{
	temp_folder_make("a b c");

	struct change changes[] = {
		rig_file("a"), rig_file("b"), rig_file("c"), rig_file("d"), rig_file("gone/e")};
	rig_feed((struct content){.path = "a", .text = "text", .fails = FAULT_UNSTABLE});
	rig_feed((struct content){.path = "b", .text = "text", .wrong_hash = true});
	rig_feed((struct content){.path = "c", .text = NULL});
	WORKS(rig_apply_with((struct tree_apply){.changes = changes, .count = 5}));
	SAME(changes[0].fault, FAULT_UNSTABLE);
	SAME(changes[1].fault, FAULT_MISMATCH);
	SAME(changes[2].fault, FAULT_SKIPPED);
	SAME(changes[3].fault, FAULT_NONE);
	SAME(changes[4].fault, FAULT_MISSING);
	READS(disk_list("."), "a b c d");
	SAME(disk_stat("a").st_size + disk_stat("b").st_size + disk_stat("c").st_size, 0);
}

CONTRACT(contract_write, replaces_anything_but_a_folder_when_nothing_is_expected)
{
	temp_folder_make("file folder/f shut/ ../outside/f");
	temp_folder_shell("ln -s ../outside/f link && chmod 500 shut");

	const char *const paths[] = {"absent", "file", "link", "folder", "shut/f"};
	const enum fault faults[] = {
		FAULT_NONE, FAULT_NONE, FAULT_NONE, FAULT_NOT_FILE, FAULT_DENIED};
	for (size_t i = 0; i < COUNT_OF(paths); i++)
		SAME(rig_apply(&(struct change){.kind = CHANGE_FILE,
			     .path = paths[i],
			     .expect.type = STAMP_UNKNOWN,
			     .mode = 0666}),
			faults[i]);
	READS(disk_list("."), "absent file folder/ folder/f link shut/");
	READS(disk_text("../outside/f"), "");
}

CONTRACT(contract_write, writes_through_a_link_that_is_followed)
{
	temp_folder_make("../outside/f");
	temp_folder_shell("ln -s ../outside out && ln -s ../outside/f link");
	strlist_add(&rig.tree->follow, "out");
	strlist_add(&rig.tree->follow, "link");

	struct change changes[] = {{.kind = CHANGE_MKDIR, .path = "out", .mode = 0777},
		rig_file("link"), rig_file("out/g")};
	WORKS(rig_apply_with((struct tree_apply){.changes = changes, .count = 3}));
	SAME(changes[0].fault, FAULT_NONE);
	READS(disk_list("."), "link@ out@");
	READS(disk_list("../outside"), "f g");
	READS(disk_text("../outside/f"), "new link");
}

static unsigned mode_after(const char *path, enum change_mode_rule rule, uint16_t mode)
{
	struct change change = rig_file(path);

	change.mode_rule = rule;
	change.mode = mode;
	SAME(rig_apply(&change), FAULT_NONE);
	SAME(change.result.mode, disk_mode(path));
	return disk_mode(path);
}

CONTRACT(contract_write, follows_each_rule_for_modes)
{
	SAME(mode_after("f", CHANGE_MODE_KEEP, 0777), 0750);
	SAME(mode_after("f", CHANGE_MODE_EXACT, 0666), 0666);
	SAME(mode_after("f", CHANGE_MODE_KEEP, 0700), 0666);
	SAME(mode_after("f", CHANGE_MODE_MASKED, 0775), 0750);
	SAME(mode_after("f", CHANGE_MODE_MASKED, 0444), 0440);
	SAME(mode_after("f", CHANGE_MODE_KEEP, 0666), 0440);
	SAME(mode_after("private", CHANGE_MODE_KEEP, 0600), 0600);
}

CONTRACT(contract_write, a_private_file_stays_private_when_nothing_was_expected)
{
	temp_folder_shell("touch f && chmod 600 f");
	SAME(rig_apply(&(struct change){
		     .kind = CHANGE_FILE, .path = "f", .expect.type = STAMP_UNKNOWN, .mode = 0666}),
		FAULT_NONE);
	SAME(disk_mode("f"), 0600);
}

static int64_t mtime_of(const char *path)
{
	return disk_stat(path).st_mtime;
}

CONTRACT(contract_write, dates_files_by_arrival_or_by_source)
{
	temp_folder_shell("touch -d @1500000000 old && touch start");

	struct change changes[] = {rig_file("new"), rig_file("old"), rig_file("source")};
	changes[2].time_rule = CHANGE_TIME_SOURCE;
	changes[2].atime = 1400000000;
	rig_feed((struct content){.path = "new", .text = "text", .mtime_ns = NS_PER_SECOND});
	rig_feed((struct content){
		.path = "source", .text = "text", .mtime_ns = 1500000000 * NS_PER_SECOND});
	WORKS(rig_apply_with((struct tree_apply){.changes = changes, .count = 3}));
	HOLDS(mtime_of("new") >= mtime_of("start") - 2 && mtime_of("new") <= clock_wall_seconds());
	HOLDS(mtime_of("old") >= mtime_of("start") && mtime_of("old") <= clock_wall_seconds());
	SAME(mtime_of("source"), 1500000000);
	SAME(disk_stat("source").st_atime, 1400000000);
}

CONTRACT(contract_write, a_version_of_the_same_size_gets_a_later_second)
{
	temp_folder_write("f", "new f");
	for (int i = 0; i < 3; i++) {
		const int64_t before = mtime_of("f");
		struct change change = rig_file("f");

		SAME(rig_apply(&change), FAULT_NONE);
		HOLDS(mtime_of("f") > before);
	}
}

CONTRACT(contract_write, keeps_a_large_temporary_file_private_and_resumes_from_it)
{
	const char *text = rig_noise(3 << 20);
	const char *left = rig_keep(tree_temporary_name("f", RIG_RUN));
	const char *earlier = rig_keep(tree_temporary_name("f", "earlier"));

	temp_folder_shell("printf old >f && chmod 600 f");

	struct change change = rig_file("f");
	change.size = strlen(text);
	rig_feed((struct content){.path = "f", .text = text, .breaks_feed = true});
	HOLDS(!rig_apply_with((struct tree_apply){.changes = &change, .count = 1}));
	READS(rig.err.message, "the feed broke");
	SAME(change.fault, FAULT_SKIPPED);
	rig_restart();
	READS(disk_text("f"), "old");
	SAME(disk_mode(left), 0600);
	HOLDS(disk_stat(left).st_size >= 1 << 20);

	temp_folder_shell("mv %s %s && echo rubbish >>%s", left, earlier, earlier);
	change.partial = earlier;
	change.resume = 1 << 20;
	rig_feed((struct content){.path = "f", .text = text});
	SAME(rig_apply(&change), FAULT_NONE);
	READS(disk_text("f"), text);
	READS(disk_list("."), "f");
	SAME(disk_mode("f"), 0600);
}

CONTRACT(contract_write, resumes_only_from_a_temporary_file_that_is_long_enough)
{
	const char *const earlier[] = {"precious", rig_keep(tree_temporary_name("f", "short")),
		rig_keep(tree_temporary_name("f", "link")),
		rig_keep(tree_temporary_name("f", "gone"))};

	temp_folder_shell("printf 'new ' >precious && printf n >%s && ln -s precious %s",
		earlier[1], earlier[2]);
	for (size_t i = 0; i < COUNT_OF(earlier); i++)
		HOLDS(rig_apply(&(struct change){.kind = CHANGE_FILE,
			      .path = "f",
			      .partial = earlier[i],
			      .resume = 4,
			      .mode = 0666}) != FAULT_NONE);
	READS(disk_text("precious"), "new ");
	READS(disk_text("f"), "absent");
}

CONTRACT(contract_write, stops_at_a_full_disk_and_keeps_the_old_file)
{
	const char *text = rig_noise(2 << 20);

	(void)signal(SIGXFSZ, SIG_IGN);
	cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
	rig_restart();
	temp_folder_write("f", "old");

	struct change change = rig_file("f");
	rig_feed((struct content){.path = "f", .text = text});
	HOLDS(fault_is_full(rig_apply(&change)));
	READS(disk_list("."), "f");
	READS(disk_text("f"), "old");
}

CONTRACT(contract_write, copies_a_file_that_is_what_it_should_be)
{
	const char *text = rig_noise(600000);

	temp_folder_write("from", text);

	struct change copy = {.kind = CHANGE_COPY,
		.path = "to",
		.from = "from",
		.from_expect = rig_stamp("from"),
		.hash = hash_of(text, 600000),
		.size = 600000,
		.mode = 0777};
	if (rig.kind == RIG_PLAIN_SFTP) {
		SAME(rig_apply(&copy), FAULT_UNSUPPORTED);
		READS(disk_list("."), "from");
		return;
	}
	SAME(rig_apply(&copy), FAULT_NONE);
	READS(disk_text("to"), text);
	SAME(disk_mode("to"), 0750);
	temp_folder_shell("printf '!' 1<>from && touch -d @1500000000 from");
	copy.path = "again";
	SAME(rig_apply(&copy), FAULT_MISMATCH);
	READS(disk_list("."), "from to");
}

struct piping {
	struct tree *source;
	const struct tree_fetch *fetch;
};

static bool pipe_in(void *context, const struct tree_sink *sink, struct error *err)
{
	const struct piping *piping = context;

	return tree_produce(piping->source, piping->fetch, 1, sink, err);
}

CONTRACT(contract_write, takes_what_another_tree_produces_against_its_description)
{
	const char *old = rig_noise(2 << 20), *new = rig_keep(xasprintf("inserted %s", old));

	temp_folder_write("../outside/f", new);
	for (enum tree_basis_kind kind = 0;
		kind < (rig.tree->makes_deltas ? TREE_BASIS_KIND_COUNT : 1); kind++) {
		temp_folder_write("f", old);

		struct tree_description basis = {
			.path = "f", .offset = 0, .length = TREE_WHOLE_FILE, .basis = {kind}};
		struct change change = rig_file("f");
		struct piping piping = {local_tree_new("../outside"),
			&(struct tree_fetch){.path = "f",
				.size = strlen(new),
				.offset = 0,
				.length = TREE_WHOLE_FILE,
				.basis = kind != TREE_BASIS_NONE ? &basis.basis : NULL}};

		WORKS(tree_describe(rig.tree, &basis, 1, &rig.err));
		WORKS(tree_apply(rig.tree,
			&(struct tree_apply){.changes = &change,
				.count = 1,
				.run = RIG_RUN,
				.feed = pipe_in,
				.context = &piping},
			&rig.err));
		SAME(change.fault, FAULT_NONE);
		READS(disk_text("f"), new);
		buf_free(&basis.basis.data);
		tree_free(piping.source);
	}
}

/* What work over SFTP costs, in round trips, requests and handles. */
#include <string.h>
#include <sys/resource.h>

#include "ccsync/os/clock.h"
#include "ccsync/tree/sftp.h"
#include "proxy.h"

TestSuite(sftp_speed, .init = rig_enter, .fini = rig_leave);

/* As a later command finds the stream: the greeting is all that is left of the first. */
static void warm_up(void)
{
	temp_folder_make(".ccsync/ warm");
	proxy_start((struct proxy_options){0});
	(void)rig_stamp("warm");
	rig_finish();
	sftp_free(rig.sftp);
	WORKS(sftp_open(&rig.sftp, &rig.stream, &rig.greeting, &rig.err));
	rig_reroot("");
	*counts = (struct proxy_counts){0};
}

static size_t round_trips(void)
{
	const size_t count = counts->round_trips;

	counts->round_trips = 0;
	return count;
}

static const char *numbered(const char *folder, size_t i)
{
	return rig_keep(xasprintf("%s/%zu", folder, i));
}

Test(sftp_speed, known_paths_and_links_take_one_round_trip_and_a_request_each)
{
	struct listing known = {0};

	warm_up();
	temp_folder_shell("mkdir d && touch d/0 && ln -s text d/1 && ln -s ours " TREE_OWNER);
	for (size_t i = 0; i < 8000; i++)
		(void)listing_add_path(&known, numbered("d", i));
	known.items[1].stamp.type = STAMP_LINK;
	(void)listing_add_path(&known, TREE_OWNER);
	round_trips();
	WORKS(tree_stat(rig.tree, &known, &rig.err));
	SAME(round_trips(), 1);
	SAME(counts->requests, known.count + 3);
	READS(known.items[1].link, "text");
	READS(known.items[8000].link, "ours");
	listing_free(&known);
}

Test(sftp_speed, small_edits_take_three_round_trips_with_the_lease)
{
	temp_folder_make("a d/b d/e/c");
	warm_up();
	(void)rig_stat(TREE_LEASE " d d/e");

	struct change changes[] = {rig_file("a"), rig_file("d/b"), rig_file("d/e/c")};
	round_trips();
	WORKS(rig_apply_with((struct tree_apply){.changes = changes, .count = 3, .lease = "ours"}));
	rig_finish();
	SAME(round_trips(), 3);
	READS(disk_text("d/e/c"), "new d/e/c");
}

Test(sftp_speed, a_first_push_and_its_renaming_take_few_round_trips)
{
	static struct change changes[359];

	warm_up();
	rig_reroot("new");
	changes[0] = (struct change){.kind = CHANGE_MKDIR, .path = "d", .mode = 0777};
	for (size_t i = 1; i < COUNT_OF(changes); i++)
		changes[i] = (struct change){
			.kind = CHANGE_FILE, .path = numbered("d", i), .mode = 0666};
	WORKS(rig_apply_with((struct tree_apply){
		.changes = changes, .count = COUNT_OF(changes), .lease = "ours"}));
	SAME(round_trips(), 5);

	changes[0].path = "e";
	for (size_t i = 1; i < COUNT_OF(changes); i++) {
		const struct change sent = changes[i];

		HOLDS(sent.fault == FAULT_NONE && !sent.result.racy);
		changes[i] = (struct change){.kind = CHANGE_MOVE,
			.path = numbered("e", i),
			.from = sent.path,
			.from_expect = sent.result};
	}
	*counts = (struct proxy_counts){0};
	WORKS(rig_apply_with((struct tree_apply){
		.changes = changes, .count = COUNT_OF(changes), .lease = "ours"}));
	SAME(round_trips(), 4);
	SAME(counts->verbs[SFTP_RENAME], COUNT_OF(changes) - 1);
	HOLDS(!changes[1].result.racy && !rig_stamp(changes[1].path).racy);
}

Test(sftp_speed, listing_takes_two_round_trips_a_level_and_reading_three)
{
	struct tree_fetch fetches[40];

	temp_folder_shell(
		"for d in $(seq 0 39); do mkdir -p t/$d && seq 150 >$d; done; cd t/0 && seq 150 "
		"| xargs touch");
	warm_up();
	(void)rig_scan("t", (struct tree_scan){0});
	SAME(round_trips(), 4);
	for (size_t i = 0; i < COUNT_OF(fetches); i++)
		fetches[i] = (struct tree_fetch){
			.path = rig_keep(xasprintf("%zu", i)), .length = TREE_WHOLE_FILE};
	SAME(rig_produce(fetches, COUNT_OF(fetches), NULL)[39].end.length, 492);
	SAME(round_trips(), 3);
	rig_finish();
	SAME(counts->handles, 0);
}

Test(sftp_speed, handles_stay_within_the_servers_limit)
{
	static struct change changes[120];
	static struct tree_fetch fetches[COUNT_OF(changes)];

	temp_folder_shell("mkdir d $(seq 60) && echo text >from");
	cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}), 0);
	proxy_start((struct proxy_options){0});

	const struct stamp from = rig_stamp("from");
	for (size_t i = 0; i < COUNT_OF(changes); i++) {
		changes[i] = (struct change){.kind = i % 2 ? CHANGE_FILE : CHANGE_COPY,
			.path = numbered("d", i),
			.from = "from",
			.from_expect = from,
			.mode = 0666};
		fetches[i] =
			(struct tree_fetch){.path = changes[i].path, .length = TREE_WHOLE_FILE};
	}
	WORKS(rig_apply_with((struct tree_apply){.changes = changes, .count = COUNT_OF(changes)}));

	const struct delivered *files = rig_produce(fetches, COUNT_OF(fetches), NULL);
	for (size_t i = 0; i < COUNT_OF(changes); i++)
		HOLDS(changes[i].fault == FAULT_NONE && files[i].end.kind == OP_END);
	HOLDS(strchr(rig_scan("", (struct tree_scan){0}), '!') == NULL);
	HOLDS(counts->handles_max > 10 && counts->handles_max <= 27);
}

Test(sftp_speed, a_large_replacement_is_dated_back_so_that_it_need_not_be_read_again)
{
	temp_folder_shell("touch -d @1500000000 f");
	warm_up();

	struct change change = rig_file("f");
	rig_feed((struct content){.path = "f", .text = rig_noise(5 << 20)});
	SAME(rig_apply(&change), FAULT_NONE);
	HOLDS(!change.result.racy && !rig_stamp("f").racy);
	HOLDS(disk_stat("f").st_mtime <= clock_wall_seconds() - 2);
}

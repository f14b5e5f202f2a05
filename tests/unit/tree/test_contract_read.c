/* What every tree promises about produce, describe and tree_read. */
#include <string.h>

#include "ccsync/os/clock.h"
#include "rig.h"

/* More than any tree reads ahead, so that a change made on the first bytes comes in time. */
enum { LONG_READ = 24 << 20 };

static bool is_whole(const struct delivered *file, const char *text)
{
	const size_t size = strlen(text);

	return file->end.kind == OP_END && file->bytes.len == size && file->end.length == size &&
		memcmp(file->bytes.data, text, size) == 0 &&
		hash_equal(file->end.hash, hash_of(text, size));
}

CONTRACT(contract_produce, delivers_files_in_order_whatever_size_was_hinted)
{
	const char *large = rig_noise(3000001);
	const struct tree_fetch fetches[] = {
		{.path = "small", .size = 9999999, .offset = 0, .length = TREE_WHOLE_FILE},
		{.path = "d/large", .size = 1, .offset = 0, .length = TREE_WHOLE_FILE},
		{.path = "empty", .size = 5, .offset = 0, .length = TREE_WHOLE_FILE},
		{.path = "small", .size = 0, .offset = 0, .length = TREE_WHOLE_FILE}};

	temp_folder_write("small", "hello");
	temp_folder_write("d/large", large);
	temp_folder_write("empty", "");
	temp_folder_shell("touch -d @1500000000 small");

	const struct delivered *files = rig_produce(fetches, COUNT_OF(fetches), NULL);
	HOLDS(is_whole(&files[0], "hello") && is_whole(&files[1], large));
	HOLDS(is_whole(&files[2], "") && is_whole(&files[3], "hello"));
	SAME(files[0].end.stamp.mtime_ns, 1500000000 * NS_PER_SECOND);
	SAME(files[0].end.stamp.mode, 0640);
}

CONTRACT(contract_produce, delivers_more_files_than_can_be_open)
{
	static struct tree_fetch fetches[2500];

	temp_folder_shell("for i in 0 1 2 3 4 5 6; do printf $i >$i; done");
	for (size_t i = 0; i < COUNT_OF(fetches); i++)
		fetches[i] = (struct tree_fetch){.path = rig_keep(xasprintf("%zu", i % 7)),
			.size = 1,
			.offset = 0,
			.length = TREE_WHOLE_FILE};

	const struct delivered *files = rig_produce(fetches, COUNT_OF(fetches), NULL);
	for (size_t i = 0; i < COUNT_OF(fetches); i++)
		if (!is_whole(&files[i], fetches[i].path))
			cr_assert_fail("%s: file %zu is wrong", rig_name(), i);
}

CONTRACT(contract_produce, fails_only_what_is_no_readable_file)
{
	const char *const paths[] = {"gone", "d", "pipe", "link", "out/secret", "shut", "good"};
	const enum fault faults[] = {FAULT_MISSING, FAULT_NOT_FILE, FAULT_NOT_FILE, FAULT_NOT_FILE,
		FAULT_NOT_FOLDER, FAULT_DENIED};
	struct tree_fetch fetches[COUNT_OF(paths)];

	temp_folder_shell(
		"mkdir d && mkfifo pipe && printf ok >good && ln -s good link && touch shut && "
		"chmod 0 shut && printf secret >../outside/secret && ln -s ../outside out");
	for (size_t i = 0; i < COUNT_OF(paths); i++)
		fetches[i] = (struct tree_fetch){.path = paths[i], .length = TREE_WHOLE_FILE};

	const struct delivered *files = rig_produce(fetches, COUNT_OF(fetches), NULL);
	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		HOLDS(files[i].end.kind == OP_FAIL && files[i].bytes.len == 0);
		SAME(files[i].end.fault, faults[i]);
	}
	HOLDS(is_whole(&files[6], "ok"));

	rig.tree->follow_all = true;
	files = rig_produce(fetches, COUNT_OF(fetches), NULL);
	HOLDS(is_whole(&files[3], "ok") && is_whole(&files[4], "secret"));
}

CONTRACT(contract_produce, hashes_the_whole_file_when_it_resumes)
{
	struct hasher *start = hasher_new();
	const struct tree_fetch fetches[] = {{.path = "f",
						     .size = 10,
						     .offset = 4,
						     .length = TREE_WHOLE_FILE,
						     .before_offset = start},
		{.path = "f",
			.size = 10,
			.offset = 11,
			.length = TREE_WHOLE_FILE,
			.before_offset = start}};

	temp_folder_write("f", "0123456789");
	hasher_add(start, "0123", 4);

	const struct delivered *files = rig_produce(fetches, 2, NULL);
	READS((const char *)files[0].bytes.data, "456789");
	HOLDS(files[0].end.length == 10 &&
		hash_equal(files[0].end.hash, hash_of("0123456789", 10)));
	HOLDS(files[1].end.kind == OP_FAIL);
	hasher_free(start);
}

static const struct delivered *read_during(const char *text, const char *command)
{
	temp_folder_write("f", text);
	temp_folder_shell("touch -d @1500000000 f");
	return rig_produce(
		&(struct tree_fetch){
			.path = "f", .size = LONG_READ, .offset = 0, .length = TREE_WHOLE_FILE},
		1, command);
}

CONTRACT(contract_produce, a_changing_file_is_a_true_prefix_or_unstable)
{
	const char *text = rig_noise(LONG_READ);

	HOLDS(is_whole(read_during(text, "echo more >>f"), text));
	SAME(read_during(text, "printf '!' 1<>f")->end.fault, FAULT_UNSTABLE);
	SAME(read_during(text, "printf '!' 1<>f && echo more >>f")->end.fault, FAULT_UNSTABLE);
	SAME(read_during(text, "echo short >f")->end.fault, FAULT_UNSTABLE);
}

static bool refuse_content(void *context, const struct op *op, struct error *err)
{
	(void)context;
	return op->kind != OP_LITERAL || error_set(err, ERROR_FAILED, NULL, "no room");
}

CONTRACT(contract_produce, stops_with_the_error_of_a_sink_that_fails)
{
	const struct tree_fetch fetches[] = {
		{.path = "f", .size = 0, .offset = 0, .length = TREE_WHOLE_FILE},
		{.path = "f", .size = 0, .offset = 0, .length = TREE_WHOLE_FILE}};

	temp_folder_write("f", rig_noise(1 << 20));
	HOLDS(!tree_produce(rig.tree, fetches, 2, &(struct tree_sink){refuse_content}, &rig.err));
	READS(rig.err.message, "no room");
	/* The helper's work is cancelled by closing its stream. */
	if (rig.kind == RIG_HELPER)
		rig_restart();
	SAME(rig_stamp("f").size, 1 << 20);
}

CONTRACT(contract_query, reads_ranges_that_may_pass_the_end)
{
	struct tree_reading readings[] = {{.path = "f", .offset = 2, .length = 3},
		{.path = "f", .offset = 8, .length = 100}, {.path = "f", .offset = 50, .length = 5},
		{.path = "f", .offset = 0, .length = 0},
		{.path = "f", .offset = 0, .length = TREE_WHOLE_FILE},
		{.path = "gone", .offset = 0, .length = 5}};
	const char *const expected[] = {"234", "89", "", "", "0123456789", ""};

	temp_folder_write("f", "0123456789");
	WORKS(tree_read(rig.tree, readings, COUNT_OF(readings), &rig.err));
	for (size_t i = 0; i < COUNT_OF(readings); i++) {
		READS(buf_string(&readings[i].data), expected[i]);
		SAME(readings[i].fault, i < 5 ? FAULT_NONE : FAULT_MISSING);
		SAME(readings[i].stamp.size, i < 5 ? 10 : 0);
		buf_free(&readings[i].data);
	}
}

CONTRACT(contract_describe, hashes_files_and_ranges)
{
	struct tree_description items[] = {{.path = "f", .offset = 0, .length = TREE_WHOLE_FILE},
		{.path = "f", .offset = 2, .length = 3}, {.path = "f", .offset = 8, .length = 100},
		{.path = "gone", .offset = 0, .length = TREE_WHOLE_FILE},
		{.path = "f",
			.offset = 0,
			.length = TREE_WHOLE_FILE,
			.basis = {TREE_BASIS_SIGNATURE}}};

	temp_folder_write("f", "0123456789");
	WORKS(tree_describe(rig.tree, items, COUNT_OF(items), &rig.err));
	HOLDS(items[0].size == 10 && hash_equal(items[0].hash, hash_of("0123456789", 10)));
	HOLDS(items[1].size == 3 && hash_equal(items[1].hash, hash_of("234", 3)));
	HOLDS(items[2].size == 2 && hash_equal(items[2].hash, hash_of("89", 2)));
	SAME(items[3].fault, FAULT_MISSING);
	SAME(items[4].fault, rig.tree->makes_deltas ? FAULT_NONE : FAULT_UNSUPPORTED);
	SAME(items[4].basis.data.len > 0, rig.tree->makes_deltas);
	for (size_t i = 0; i < COUNT_OF(items); i++)
		buf_free(&items[i].basis.data);
}

#include <criterion/criterion.h>

#include "files/copy/known_hashes.h"
#include "fixtures.h"

static const struct stamp seen = {.size = 2 << 20,
	.mtime_ns = 5,
	.ctime_ns = 7,
	.inode = 9,
	.type = STAMP_FILE,
	.mode = 0644};

Test(known_hashes, the_first_format_names_a_file_by_its_path_and_stamp)
{
	char root[] = "/data";
	const struct tree tree = {.root = root};
	struct known_hashes known = known_hashes_load(xstrdup(FIXTURES "hashes-v1"));
	struct stamp edited = seen;
	struct hash hash = {0};

	edited.ctime_ns++;
	cr_assert(known_hashes_find(&known, &tree, "a", &seen, &hash));
	cr_assert(hash_equal(hash, (struct hash){1, 2}));
	cr_assert_not(known_hashes_find(&known, &tree, "b", &seen, &hash));
	cr_assert_not(known_hashes_find(&known, &tree, "a", &edited, &hash));
	known_hashes_free(&known);
}

Test(known_hashes, a_stamp_that_could_hide_an_edit_is_not_kept)
{
	char root[] = "/data";
	const struct tree tree = {.root = root};
	struct known_hashes known = {0};
	struct stamp racy = seen, coarse = seen;

	racy.racy = coarse.coarse = true;
	known_hashes_add(&known, &tree, "a", &racy, (struct hash){1, 2});
	known_hashes_add(&known, &tree, "a", &coarse, (struct hash){1, 2});
	cr_assert_eq(known.now.count, 0);
	known_hashes_free(&known);
}

#include <criterion/criterion.h>

#include "ccsync/base/alloc.h"
#include "ccsync/base/suggest.h"

static const char *closest(const char *typed)
{
	static const char *const words[] = {"push", "pull", "pull-logs", "host", "transport"};
	const char *word = suggest_closest(typed, words, COUNT_OF(words));

	return word != NULL ? word : "(none)";
}

Test(suggest, finds_the_word_behind_a_slip)
{
	cr_assert_str_eq(closest("psuh"), "push");
	cr_assert_str_eq(closest("PULL"), "pull");
	cr_assert_str_eq(closest("pull_log"), "pull-logs");
	cr_assert_str_eq(closest("trans"), "transport");
	cr_assert_str_eq(closest("hostname"), "host");
}

Test(suggest, offers_nothing_for_an_unrelated_word)
{
	cr_assert_str_eq(closest("colour"), "(none)");
	cr_assert_str_eq(closest(""), "(none)");
	cr_assert_str_eq(
		closest("a word that is far longer than any word which it could be"), "(none)");
}

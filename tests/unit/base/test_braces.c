#include <criterion/criterion.h>
#include <stdlib.h>

#include "ccsync/base/braces.h"

static void spells(const char *text, const char *expected)
{
	struct strlist words = {0};
	struct error err;

	cr_assert(braces_expand(text, &words, &err));

	char *joined = strlist_join(&words, " ");
	cr_assert_str_eq(joined, expected, "%s gave %s", text, joined);
	free(joined);
	strlist_free(&words);
}

Test(braces, spell_words_in_a_shells_order)
{
	spells("{a,b}{1,2}", "a1 a2 b1 b2");
	spells("x{,.{c,h}}", "x x.c x.h");
	spells("r{09..11}-{1..0}", "r09-1 r09-0 r10-1 r10-0 r11-1 r11-0");
	spells("{l=[1,2],b}", "l=[1,2] b");
	spells("{x{a,b}", "{xa {xb");
}

Test(braces, leave_all_else_as_text)
{
	const char *const plain[] = {"", "{}", "{a}", "{a,b", "a,b}", "\\{a,b}", "{a\\,b}",
		"[{]a,b}", "{1..}", "{a,\\", "["};

	for (size_t i = 0; i < COUNT_OF(plain); i++)
		spells(plain[i], plain[i]);
}

Test(braces, refuse_to_spell_too_many)
{
	struct strlist words = {0};
	struct error err;

	cr_assert_not(braces_expand("{1..999999999}{1..999999999}", &words, &err));
	cr_assert_eq(err.kind, ERROR_USAGE);
	strlist_free(&words);
}

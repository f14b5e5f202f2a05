#include <criterion/criterion.h>
#include <stdlib.h>

#include "ccsync/base/text.h"
#include "ccsync/os/process.h"

Test(text, escaping_keeps_letters_and_disarms_the_rest)
{
	char *shown = text_escape("é\033[2J\n\xff\xc2\x9b\xc0\xaf");

	cr_assert_str_eq(shown, "é\\x1b[2J\\x0a\\xff\\xc2\\x9b\\xc0\\xaf");
	free(shown);
}

Test(text, a_quoted_word_reaches_a_shell_unchanged)
{
	const char *const word = "a 'b' \"$HOME\" `c` \\ *\n-~";
	char *quoted = text_quote(word), *script = xasprintf("printf %%s %s", quoted);
	struct process_result result = {0};
	struct error err;

	cr_assert(process_capture(
		&(struct process_spec){(const char *const[]){"sh", "-c", script, NULL}}, NULL,
		&result, &err));
	cr_assert_str_eq(buf_string(&result.out), word);
	process_result_free(&result);
	free(script);
	free(quoted);
}

Test(text, sizes_are_read_as_people_type_them)
{
	uint64_t bytes = 0;

	cr_assert(text_parse_size("1.5M", &bytes) && bytes == 1500000);
	cr_assert(text_parse_size("2 gib", &bytes) && bytes == 2147483648);
	cr_assert(text_parse_size("100", &bytes) && bytes == 100);
	cr_assert_not(text_parse_size("", &bytes) || text_parse_size("-1", &bytes) ||
		text_parse_size("1,5M", &bytes) || text_parse_size("99999999P", &bytes));
	cr_assert_str_eq(text_size(999600).text, "1.0 MB");
}

Test(reader, refuses_a_length_or_text_that_runs_past_the_end)
{
	struct reader r = {(const uint8_t *)"\0\0\0\3ab", 6}, inner;
	struct reader unended = {(const uint8_t *)"abc", 3};
	const char *text = NULL;

	cr_assert_not(reader_bytes(&r, &inner));
	cr_assert_not(reader_text(&unended, &text));
}

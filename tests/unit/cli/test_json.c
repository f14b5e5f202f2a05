#include <criterion/criterion.h>

#include "cli/json.h"

static void assert_written(json_t *value, const char *expected)
{
	struct buf out = {0};

	json_write(&out, value);
	cr_assert_str_eq(buf_string(&out), expected);
	buf_free(&out);
	json_decref(value);
}

Test(json, any_bytes_become_ascii_that_can_be_turned_back)
{
	assert_written(json_text("\xff"
				 "a\"\n\033\xc3\xa9\xc3"),
		"\"\\udcffa\\\"\\n\\u001B\\u00E9\\udcc3\"");
	/* An encoded surrogate must not pass for an escaped byte. */
	assert_written(json_text("\xed\xb2\x80"), "\"\\udced\\udcb2\\udc80\"");
}

Test(json, containers_keep_their_order)
{
	assert_written(json_pack("{s:[I,f,b,o],s:{},s:[]}", "z", (json_int_t)1 << 40, 0.1, 1,
			       json_text(NULL), "a", "m"),
		"{\"z\": [1099511627776, 0.1, true, null], \"a\": {}, \"m\": []}");
}

#include <criterion/criterion.h>
#include <string.h>

#include "cli/manual.h"

static const struct command_option options[] = {{"mode", 'm', "a|b", "like `x|y` or *.csv"}, {0}};
static const struct command awkward = {.name = "odd",
	.operands = "",
	.summary = "",
	.description = "First.\n\n.ccsync has `~/a\\b`.",
	.options = options};
static const struct command *const table[] = {&awkward, NULL};

static void assert_holds(const struct manual_format *format, const char *part)
{
	struct buf out = {0};

	manual_write(&out, format, table);
	cr_assert(strstr(buf_string(&out), part), "%s", buf_string(&out));
	buf_free(&out);
}

Test(manual, text_is_never_taken_for_roff_requests)
{
	assert_holds(&manual_roff, "First.\n.PP\n\\&.ccsync has \\fB\\(ti/a\\eb\\fR.\n");
}

Test(manual, text_is_never_taken_for_markdown)
{
	assert_holds(&manual_markdown, "| `-m, --mode a\\|b` | like `x\\|y` or \\*.csv |\n");
}

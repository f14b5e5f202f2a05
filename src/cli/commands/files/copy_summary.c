/* A copy's totals as text. */
#include "cli/commands/files/copy_summary.h"

#include <inttypes.h>

#include "ccsync/base/text.h"

char *copy_summary(const struct copy_report *report)
{
	struct buf text = {0};

	buf_printf(&text, "%" PRIu64 " file%s copied", report->copied, text_plural(report->copied));
	if (report->unchanged > 0)
		buf_printf(&text, ", %" PRIu64 " already there", report->unchanged);
	if (report->failed > 0)
		buf_printf(&text, ", %" PRIu64 " not copied", report->failed);
	if (report->copied > 0)
		buf_printf(&text, ", %s", text_size(report->content_bytes).text);
	if (report->copied > 0 && report->wire_bytes > 0)
		buf_printf(&text, " (%s sent)", text_size(report->wire_bytes).text);
	return buf_detach(&text);
}

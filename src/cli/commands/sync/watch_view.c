/* Prints each push or pull of a watch as the single command would. */
#include "cli/commands/sync/watch_view.h"

#include "cli/commands/sync/job_notes.h"
#include "cli/output.h"
#include "cli/progress.h"

static struct meter show_progress(void *context)
{
	struct watch_view *view = context;

	view->progress = progress_new();
	return progress_meter(view->progress);
}

static void show_result(void *context, const struct sync_result *result)
{
	const struct watch_view *view = context;

	progress_free(view->progress);
	if (result == NULL)
		return;
	(void)report_result(view->session, result, view->direction);
	if (view->direction == REPORT_PUSH)
		job_notes_print(view->call, view->session, result, false);
}

static void show_json(void *context, const struct sync_result *result)
{
	const struct watch_view *view = context;

	report_json(view->session, result);
}

static void show_error(void *context, const struct error *err)
{
	(void)context;
	(void)output_error(err);
}

struct watch_listener watch_view_listener(struct watch_view *view)
{
	return (struct watch_listener){.started = show_progress,
		.ended = show_result,
		.idle = show_json,
		.failed = show_error,
		.context = view};
}

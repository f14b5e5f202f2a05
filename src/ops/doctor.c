/* The checks, in the order in which they run. Each adds one line to the report. */
#include "ccsync/ops/doctor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/jobs/slurm/slurm.h"
#include "ccsync/ops/trash.h"
#include "ccsync/storage/destination_cache.h"
#include "ccsync/storage/group_audit.h"
#include "ccsync/storage/job_rules.h"
#include "ccsync/storage/layout_detect.h"
#include "ccsync/storage/quota.h"
#include "ccsync/storage/scratch_warning.h"
#include "ccsync/storage/write_check.h"

enum { QUOTE_MAX = 200 };

struct doctor {
	struct doctor_report *report;
	struct storage_context storage;
	enum remote_access access;
	struct path_info info;
	bool fix;
	const char *current; /* the name of the check that is running */
};

/* Reports the current check. `next` may be NULL. */
PRINTF_LIKE(4, 5)
static void add_check(
	struct doctor *d, enum doctor_result result, const char *next, const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	*ARRAY_PUSH(d->report) = (struct doctor_check){.name = d->current,
		.result = result,
		.finding = xvasprintf(format, ap),
		.next = next != NULL && next[0] != '\0' ? xstrdup(next) : NULL};
	va_end(ap);
	d->report->failed = d->report->failed || result == DOCTOR_FAILED;
}

void doctor_report_free(struct doctor_report *report)
{
	for (size_t i = 0; i < report->count; i++) {
		free(report->items[i].finding);
		free(report->items[i].next);
	}
	free(report->items);
	*report = (struct doctor_report){0};
}

/* Cuts the text down to its first line that says something. */
static const char *first_line(struct buf *text)
{
	char *line = text_trim(buf_string(text));

	line[MIN_OF(strcspn(line, "\r\n"), (size_t)QUOTE_MAX)] = '\0';
	return line;
}

static bool check_login(struct doctor *d, struct error *err)
{
	static const char *const kinds[] = {[REMOTE_ACCESS_SHELL] = "",
		[REMOTE_ACCESS_RESTRICTED] = "; only some commands are allowed",
		[REMOTE_ACCESS_SFTP] = "; no commands are allowed"};
	const struct remote_options *ssh = &d->storage.destination->ssh;

	if (!remote_open(&d->storage.remote, ssh, err) ||
		!remote_access(d->storage.remote, &d->access, err))
		return false;
	add_check(d, DOCTOR_OK, NULL, "%s as %s, through %s%s", ssh->host,
		remote_user(d->storage.remote), remote_transport_text(d->storage.remote),
		kinds[d->access]);
	return true;
}

static bool check_shell(struct doctor *d, struct error *err)
{
	struct buf text = {0};
	const bool shell = d->access == REMOTE_ACCESS_SHELL;
	const bool ok = !shell || remote_stray_output(d->storage.remote, &text, err);

	if (!shell)
		add_check(d, DOCTOR_SKIPPED, NULL, "the account has none");
	else if (ok && text.len == 0)
		add_check(d, DOCTOR_OK, NULL, "start-up files print nothing");
	else if (ok)
		add_check(d, DOCTOR_WARNING,
			"in ~/.bashrc or its like, print only in interactive shells: "
			"`[[ $- == *i* ]] && echo ...`",
			"a start-up file prints \"%s\", which can break SFTP, scp and rsync",
			first_line(&text));
	buf_free(&text);
	return ok;
}

static bool check_helper(struct doctor *d, struct error *err)
{
	struct tree *tree = NULL;

	if (!remote_tree(d->storage.remote, "", &tree, err))
		return false;
	tree_free(tree);

	const char *why = remote_why_sftp(d->storage.remote);
	const bool expected =
		d->access != REMOTE_ACCESS_SHELL || d->storage.destination->ssh.no_helper;

	if (why == NULL)
		add_check(d, DOCTOR_OK, NULL, "running");
	else
		add_check(d, expected ? DOCTOR_OK : DOCTOR_WARNING,
			expected ? NULL
				 : "all works without it, but changed files are sent whole; "
				   "`helper = no` in the settings stops the attempts",
			"SFTP alone: %s; uploads are unverified without --checksum", why);
	return true;
}

static void describe_destination(struct doctor *d)
{
	const struct path_info *info = &d->info;
	const struct site *site = &info->layout.site;
	const char *state = info->probe.exists ? "" : " (the next push makes it)";

	if (info->unwritable) {
		add_check(d, DOCTOR_WARNING, "check the path, or choose another with `ccsync init`",
			"it seems that you cannot write in %s", info->probe.there.resolved);
		return;
	}
	if (info->area != LAYOUT_SCRATCH) {
		add_check(d, DOCTOR_OK, NULL, "%s%s%s", info->shown,
			info->area == LAYOUT_GROUP ? ", in project space" : "", state);
		return;
	}

	char *subject = xasprintf("%s%s", info->shown, state);
	char *text = scratch_warning_text(site, subject);
	const bool risky = scratch_warning_is_serious(site);

	add_check(d, risky ? DOCTOR_WARNING : DOCTOR_OK,
		risky ? "pull results in time, or choose another place with `ccsync init`" : NULL,
		"%s", text);
	free(text);
	free(subject);
}

static bool check_destination(struct doctor *d, struct error *err)
{
	const struct destination *destination = d->storage.destination;
	struct path_info *info = &d->info;

	if (!layout_detect(&info->layout, &d->storage, NULL, err) ||
		!path_info_get(info, &d->storage, destination->path, err))
		return false;
	if (destination->path[0] == '\0') {
		add_check(d, DOCTOR_SKIPPED, NULL, "this host is not a remote of a project");
		return true;
	}

	const bool ok =
		write_check_destination(&info->layout, info->shown, info->probe.resolved, err) &&
		path_info_check_folder(info, d->storage.remote, err);
	destination_cache_save(&info->layout, ok ? info->probe.resolved : "",
		d->storage.project->root, destination);
	if (ok)
		describe_destination(d);
	return ok;
}

static void describe_audit(struct doctor *d, const struct group_audit *audit)
{
	const char *group =
		d->info.area == LAYOUT_GROUP ? path_info_group(&d->info) : "its parent's group";
	struct buf also = {0};

	if (audit->repaired > 0)
		buf_printf(&also, "; repaired %zu path%s", audit->repaired,
			text_plural(audit->repaired));
	if (audit->unreadable > 0)
		buf_printf(&also, "; %zu could not be read", audit->unreadable);
	if (audit->entries > GROUP_AUDIT_ENTRIES_MAX)
		buf_printf(
			&also, "; only the first %d paths were examined", GROUP_AUDIT_ENTRIES_MAX);
	if (audit->damaged.count > 0)
		add_check(d, DOCTOR_FAILED,
			d->fix ? "check that you are in that group and that its quota has room"
			       : "run `ccsync doctor --fix`",
			"%zu path%s outside %s and %zu folder%s without setgid, such as ./%s%s",
			audit->wrong_group, text_plural(audit->wrong_group), group,
			audit->no_setgid, text_plural(audit->no_setgid),
			audit->damaged.items[0].path, buf_string(&also));
	else if (audit->of_others > 0)
		add_check(d, DOCTOR_WARNING, "only their owners can repair them",
			"other users have %zu path%s outside %s or without setgid%s",
			audit->of_others, text_plural(audit->of_others), group, buf_string(&also));
	else
		add_check(d, DOCTOR_OK, NULL, "all is in %s, and folders have setgid%s", group,
			buf_string(&also));
	buf_free(&also);
}

static void describe_wrong_parent(struct doctor *d, uint32_t gid)
{
	const char *folder = d->info.probe.there.resolved;
	char *quoted = text_quote(folder);
	char *next =
		xasprintf("there, run `chgrp %" PRIu32 " %s && chmod g+s %s`", gid, quoted, quoted);

	add_check(d, DOCTOR_FAILED, next,
		"%s would not pass the project's group on to the destination", folder);
	free(next);
	free(quoted);
}

static void describe_group(struct doctor *d, const struct group_audit *audit)
{
	switch (audit->result) {
	case GROUP_AUDIT_NO_GROUP:
		add_check(d, DOCTOR_SKIPPED, NULL, "the destination is in no group's folder");
		break;
	case GROUP_AUDIT_PARENT_OK:
		add_check(
			d, DOCTOR_OK, NULL, "%s passes its group on", d->info.probe.there.resolved);
		break;
	case GROUP_AUDIT_PARENT_WRONG:
		describe_wrong_parent(d, audit->gid);
		break;
	case GROUP_AUDIT_SCANNED:
		describe_audit(d, audit);
		break;
	}
}

static bool check_group(struct doctor *d, struct error *err)
{
	struct group_audit audit;

	if (d->storage.destination->path[0] == '\0') {
		add_check(d, DOCTOR_SKIPPED, NULL, "there is no destination");
		return true;
	}

	const bool ok = group_audit_run(&audit, d->storage.remote, &d->info, d->fix, err);
	if (ok)
		describe_group(d, &audit);
	listing_free(&audit.damaged);
	return ok;
}

static void describe_quota(struct doctor *d, const struct quota *quota)
{
	const double nearly = 0.95, share = quota_fullness(quota);
	char *figures = quota_text(quota);

	if (share < nearly)
		add_check(d, DOCTOR_OK, NULL, "%s", figures);
	else
		add_check(d, share < 1 ? DOCTOR_WARNING : DOCTOR_FAILED,
			quota_share(&quota->files) < share
				? "free some space there"
				: "remove small files there, or pack them with tar",
			"%s: %s", share < 1 ? "nearly full" : "full", figures);
	free(figures);
}

static bool check_quota(struct doctor *d, struct error *err)
{
	const struct layout *layout = &d->info.layout;
	const struct strlist *command = &layout->site.lists[SITE_QUOTA_COMMAND];
	struct quota_report quotas;

	if (!quota_measure(&quotas, d->storage.remote, &d->info, err))
		return false;
	if (quotas.site.bytes.limit > 0 && quota_fits(&quotas.disk.bytes, 1) &&
		quota_fits(&quotas.disk.files, 1))
		describe_quota(d, &quotas.site);
	else if (quotas.disk.bytes.limit > 0)
		describe_quota(d, &quotas.disk);
	else
		add_check(d, DOCTOR_SKIPPED, NULL, "the server gives no figures");

	struct doctor_check *added = &d->report->items[d->report->count - 1];
	if (quotas.site.bytes.limit == 0 && layout->has_quota_command && added->next == NULL)
		added->next =
			xasprintf("`ccsync run %s` shows the site's quotas", command->items[0]);
	return true;
}

static bool check_trash(struct doctor *d, struct error *err)
{
	const struct session session = {.project = *d->storage.project,
		.destination = d->storage.destination,
		.remote = d->storage.remote};
	struct trash_size size;

	if (session.destination->path[0] == '\0') {
		add_check(d, DOCTOR_SKIPPED, NULL, "there is no destination");
		return true;
	}
	if (!trash_run(&session, SIDE_REMOTE, false, &size, err))
		return false;

	char *command = trash_empty_command(&session, SIDE_REMOTE);
	if (size.files == 0)
		add_check(d, DOCTOR_OK, NULL, "empty");
	else
		add_check(d, DOCTOR_OK, NULL, "takes %s of the quota, which `%s` frees",
			text_size(size.bytes).text, command);
	free(command);
	return true;
}

static void describe_slurm(struct doctor *d, struct process_result *result)
{
	const struct path_info *info = &d->info;
	char *problem = job_rules_problem(&info->layout.site, info->area);
	char *hint = job_rules_hint(&info->layout, d->storage.destination);

	if (result->status == PROBE_NOT_FOUND)
		add_check(d, DOCTOR_WARNING,
			"for jobs, use a login node, and load Slurm's module in your login files",
			"squeue is not on the PATH of a login shell");
	else if (result->status != 0)
		add_check(d, DOCTOR_FAILED, "try again later, and look at the site's status page",
			"squeue fails: %s", first_line(&result->errors));
	else if (problem != NULL && d->storage.destination->path[0] != '\0')
		add_check(d, DOCTOR_WARNING, hint, "%s", problem);
	else
		add_check(d, DOCTOR_OK, NULL, "the controller answers");
	free(hint);
	free(problem);
}

static bool check_slurm(struct doctor *d, struct error *err)
{
	struct process_result result = {0};
	const bool ok = slurm_ping(d->storage.remote, &result, err);
	const bool forbidden =
		!ok && d->access != REMOTE_ACCESS_SHELL && err->kind != ERROR_DISCONNECTED;

	if (ok)
		describe_slurm(d, &result);
	else if (forbidden)
		add_check(d, DOCTOR_SKIPPED, NULL, "the account may not run squeue");
	process_result_free(&result);
	return ok || forbidden;
}

void doctor_run(struct doctor_report *report, const struct project *project,
	const struct destination *destination, bool fix)
{
	static const struct {
		const char *name;
		bool (*run)(struct doctor *, struct error *);
		bool needed; /* by those that follow */
	} steps[] = {
		{.name = "login", .run = check_login, .needed = true},
		{.name = "shell", .run = check_shell},
		{.name = "helper", .run = check_helper, .needed = true},
		{.name = "destination", .run = check_destination, .needed = true},
		{.name = "group", .run = check_group},
		{.name = "quota", .run = check_quota},
		{.name = "trash", .run = check_trash},
		{.name = "slurm", .run = check_slurm},
	};
	struct doctor d = {.report = report,
		.storage = {.project = project, .destination = destination},
		.fix = fix};
	const char *blocker = NULL;
	struct error err;

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		d.current = steps[i].name;
		if (blocker != NULL) {
			add_check(&d, DOCTOR_SKIPPED, NULL, "needs the %s", blocker);
		} else if (!steps[i].run(&d, &err)) {
			add_check(&d, DOCTOR_FAILED, err.hint, "%s", err.message);
			report->no_login = report->no_login || err.kind == ERROR_CONNECT ||
				err.kind == ERROR_DISCONNECTED;
			blocker = steps[i].needed ? steps[i].name : NULL;
		}
	}
	path_info_free(&d.info);
	if (d.storage.remote != NULL)
		remote_close(d.storage.remote);
}

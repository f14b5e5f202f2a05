/* Every check but that of the group. */
#include "ccsync/ops/doctor.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/storage/advice.h"
#include "ccsync/storage/destination_cache.h"
#include "ccsync/storage/quota.h"

enum { QUOTE_MAX = 200 };

struct visit {
	struct checklist *list;
	struct storage storage;
	enum remote_access access;
	struct path_info seen;
	bool fix;
};

void checklist_add(struct checklist *list, const char *name, enum check_result result,
	const char *next, const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	*ARRAY_PUSH(list) = (struct check){.name = name,
		.result = result,
		.finding = xvasprintf(format, ap),
		.next = next != NULL && next[0] != '\0' ? xstrdup(next) : NULL};
	va_end(ap);
}

void checklist_free(struct checklist *list)
{
	for (size_t i = 0; i < list->count; i++) {
		free(list->items[i].finding);
		free(list->items[i].next);
	}
	free(list->items);
	*list = (struct checklist){0};
}

/* Cuts the text down to its first line that says something. */
static const char *first_line(struct buf *text)
{
	char *line = text_trim(buf_string(text));

	line[MIN_OF(strcspn(line, "\r\n"), (size_t)QUOTE_MAX)] = '\0';
	return line;
}

static bool check_login(struct visit *v, struct error *err)
{
	static const char *const kinds[] = {[REMOTE_ACCESS_SHELL] = "",
		[REMOTE_ACCESS_RESTRICTED] = "; only some commands are allowed",
		[REMOTE_ACCESS_SFTP] = "; no commands are allowed"};
	const struct remote_options *ssh = &v->storage.destination->ssh;

	if (!remote_open(&v->storage.remote, ssh, err) ||
		!remote_access(v->storage.remote, &v->access, err))
		return false;
	checklist_add(v->list, "login", CHECK_OK, NULL, "%s as %s, through %s%s", ssh->host,
		remote_user(v->storage.remote), remote_transport_text(v->storage.remote),
		kinds[v->access]);
	return true;
}

static bool check_shell(struct visit *v, struct error *err)
{
	struct buf text = {0};
	const bool shell = v->access == REMOTE_ACCESS_SHELL;
	const bool ok = !shell || remote_stray_output(v->storage.remote, &text, err);

	if (!shell)
		checklist_add(v->list, "shell", CHECK_SKIPPED, NULL, "the account has none");
	else if (ok && text.len == 0)
		checklist_add(v->list, "shell", CHECK_OK, NULL, "start-up files print nothing");
	else if (ok)
		checklist_add(v->list, "shell", CHECK_WARNING,
			"in ~/.bashrc or its like, print only in interactive shells: "
			"`[[ $- == *i* ]] && echo ...`",
			"a start-up file prints \"%s\", which can break SFTP, scp and rsync",
			first_line(&text));
	buf_free(&text);
	return ok;
}

static bool check_helper(struct visit *v, struct error *err)
{
	struct tree *tree = NULL;

	if (!remote_tree(v->storage.remote, "", &tree, err))
		return false;
	tree_free(tree);

	const char *why = remote_why_sftp(v->storage.remote);
	const bool expected =
		v->access != REMOTE_ACCESS_SHELL || v->storage.destination->ssh.no_helper;

	if (why == NULL)
		checklist_add(v->list, "helper", CHECK_OK, NULL, "running");
	else
		checklist_add(v->list, "helper", expected ? CHECK_OK : CHECK_WARNING,
			expected ? NULL
				 : "all works without it, but changed files are sent whole; "
				   "`helper = no` in the settings stops the attempts",
			"SFTP alone: %s", why);
	return true;
}

static void describe_place(struct visit *v)
{
	const struct path_info *seen = &v->seen;
	const struct site *site = &seen->survey.site;
	const char *state = seen->probe.exists ? "" : " (the next push makes it)";

	if (seen->locked) {
		checklist_add(v->list, "destination", CHECK_WARNING,
			"check the path, or choose another with `ccsync init`",
			"it seems that you cannot write in %s", seen->probe.there.resolved);
		return;
	}
	if (seen->area != AREA_SCRATCH) {
		checklist_add(v->list, "destination", CHECK_OK, NULL, "%s%s%s", seen->shown,
			seen->area == AREA_GROUP ? ", in project space" : "", state);
		return;
	}

	char *subject = xasprintf("%s%s is on", seen->shown, state);
	char *text = advice_scratch(site, subject);
	const bool risky = advice_scratch_is_risky(site);

	checklist_add(v->list, "destination", risky ? CHECK_WARNING : CHECK_OK,
		risky ? "pull results in time, or choose another place with `ccsync init`" : NULL,
		"%s", text);
	free(text);
	free(subject);
}

static bool check_destination(struct visit *v, struct error *err)
{
	const struct destination *destination = v->storage.destination;
	struct path_info *seen = &v->seen;

	if (!layout_take(&seen->survey, &v->storage, NULL, err) ||
		!path_info_get(seen, &v->storage, destination->path, err))
		return false;
	if (destination->path[0] == '\0') {
		checklist_add(v->list, "destination", CHECK_SKIPPED, NULL,
			"this host is not a remote of a project");
		return true;
	}

	const bool ok =
		advice_check_destination(&seen->survey, seen->shown, seen->probe.resolved, err) &&
		path_info_check_folder(seen, v->storage.remote, err);
	destination_cache_keep(&seen->survey, ok ? seen->probe.resolved : "",
		v->storage.project->root, destination);
	if (ok)
		describe_place(v);
	return ok;
}

static bool check_group(struct visit *v, struct error *err)
{
	if (v->storage.destination->path[0] != '\0')
		return doctor_check_group(v->list, v->storage.remote, &v->seen, v->fix, err);
	checklist_add(v->list, "group", CHECK_SKIPPED, NULL, "there is no destination");
	return true;
}

static void describe_quota(struct checklist *list, const struct quota *quota)
{
	const double nearly = 0.95, share = quota_fullness(quota);
	char *figures = quota_text(quota);

	if (share < nearly)
		checklist_add(list, "quota", CHECK_OK, NULL, "%s", figures);
	else
		checklist_add(list, "quota", share < 1 ? CHECK_WARNING : CHECK_FAILED,
			quota_share(&quota->files) < share
				? "free some space there"
				: "remove small files there, or pack them with tar",
			"%s: %s", share < 1 ? "nearly full" : "full", figures);
	free(figures);
}

static bool check_quota(struct visit *v, struct error *err)
{
	const struct layout *survey = &v->seen.survey;
	const struct strlist *command = &survey->site.lists[SITE_QUOTA_COMMAND];
	struct room room;

	if (!quota_measure(&room, v->storage.remote, &v->seen, err))
		return false;
	if (room.site.bytes.limit > 0 && quota_fits(&room.disk.bytes, 1) &&
		quota_fits(&room.disk.files, 1))
		describe_quota(v->list, &room.site);
	else if (room.disk.bytes.limit > 0)
		describe_quota(v->list, &room.disk);
	else
		checklist_add(v->list, "quota", CHECK_SKIPPED, NULL, "the server gives no figures");

	struct check *added = &v->list->items[v->list->count - 1];
	if (room.site.bytes.limit == 0 && survey->has_quota_command && added->next == NULL)
		added->next =
			xasprintf("`ccsync run %s` shows the site's quotas", command->items[0]);
	return true;
}

static void describe_slurm(struct visit *v, struct process_result *result)
{
	const struct path_info *seen = &v->seen;
	char *obstacle = advice_job_obstacle(&seen->survey.site, seen->area);
	char *remedy = advice_job_remedy(&seen->survey, v->storage.destination);

	if (result->status == PROBE_NOT_FOUND)
		checklist_add(v->list, "slurm", CHECK_WARNING,
			"for jobs, use a login node, and load Slurm's module in your login files",
			"squeue is not on the PATH of a login shell");
	else if (result->status != 0)
		checklist_add(v->list, "slurm", CHECK_FAILED,
			"try again later, and look at the site's status page", "squeue fails: %s",
			first_line(&result->errors));
	else if (obstacle != NULL && v->storage.destination->path[0] != '\0')
		checklist_add(v->list, "slurm", CHECK_WARNING, remedy, "%s", obstacle);
	else
		checklist_add(v->list, "slurm", CHECK_OK, NULL, "the controller answers");
	free(remedy);
	free(obstacle);
}

static bool check_slurm(struct visit *v, struct error *err)
{
	const char *const argv[] = {"squeue", "-h", "-u", remote_user(v->storage.remote), NULL};
	const struct process_spec spec = {.argv = argv};
	struct process_result result = {0};
	const bool ok = remote_run(v->storage.remote, &spec, NULL, &result, err);
	const bool forbidden = !ok && v->access != REMOTE_ACCESS_SHELL && err->kind != ERROR_LINK;

	if (ok)
		describe_slurm(v, &result);
	else if (forbidden)
		checklist_add(
			v->list, "slurm", CHECK_SKIPPED, NULL, "the account may not run squeue");
	process_result_free(&result);
	return ok || forbidden;
}

void doctor_run(struct checklist *list, const struct project *project,
	const struct destination *destination, bool fix)
{
	static const struct {
		const char *name;
		bool (*run)(struct visit *, struct error *);
		bool needed; /* by those that follow */
	} steps[] = {{"login", check_login, true}, {"shell", check_shell, false},
		{"helper", check_helper, true}, {"destination", check_destination, true},
		{"group", check_group, false}, {"quota", check_quota, false},
		{"slurm", check_slurm, false}};
	struct visit v = {.list = list, .storage = {project, destination, NULL}, .fix = fix};
	const char *blocker = NULL;
	struct error err;

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		if (blocker != NULL) {
			checklist_add(
				list, steps[i].name, CHECK_SKIPPED, NULL, "needs the %s", blocker);
		} else if (!steps[i].run(&v, &err)) {
			checklist_add(
				list, steps[i].name, CHECK_FAILED, err.hint, "%s", err.message);
			list->no_login = list->no_login || err.kind == ERROR_CONNECT ||
				err.kind == ERROR_LINK;
			blocker = steps[i].needed ? steps[i].name : NULL;
		}
	}
	path_info_free(&v.seen);
	if (v.storage.remote != NULL)
		remote_close(v.storage.remote);
}

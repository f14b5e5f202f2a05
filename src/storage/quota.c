/* Figures from statvfs and from the site's quota command. */
#include "ccsync/storage/quota.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FIGURE_MAX = 32 };

/* Reads "479GB", "0  B" or "1.5 TiB". `*step` is what its last digit is worth, or 0 if exact. */
static bool read_figure(const char **text, uint64_t *value, uint64_t *step)
{
	const char *start = *text + strspn(*text, " \t/->");
	const size_t digits = strspn(start, "0123456789.");
	const char *unit = start + digits + strspn(start + digits, " ");
	const int unit_len = (int)strspn(unit, "BKMGTPbkmgtpi");
	char figure[FIGURE_MAX], one[FIGURE_MAX];

	if (digits == 0 || digits + (size_t)unit_len >= FIGURE_MAX)
		return false;
	(void)snprintf(figure, sizeof(figure), "%.*s%.*s", (int)digits, start, unit_len, unit);
	(void)snprintf(one, sizeof(one), "%s%.*s", memchr(start, '.', digits) != NULL ? "0.1" : "1",
		unit_len, unit);
	*text = unit + unit_len;
	if (!text_parse_size(figure, value) || !text_parse_size(one, step))
		return false;
	if (*step == 1)
		*step = 0;
	return true;
}

static bool read_allowance(const char **text, struct quota_usage *usage)
{
	uint64_t ignored = 0;

	return read_figure(text, &usage->used, &usage->rounding) &&
		(*text)[strspn(*text, " ")] == '/' && read_figure(text, &usage->limit, &ignored);
}

static enum layout_area area_in(const char *label)
{
	const char *name = label + (label[0] == '/');

	for (enum layout_area area = LAYOUT_HOME; area < LAYOUT_AREA_COUNT; area++)
		if (strncasecmp(name, layout_area_name(area), strlen(layout_area_name(area))) == 0)
			return area;
	return LAYOUT_OTHER;
}

bool quota_parse_row(const char *line, struct quota *row)
{
	const char *label = line + strspn(line, " \t"), *close = strchr(label, ')');
	const char *owner = close;

	*row = (struct quota){.area = area_in(label)};
	if (close == NULL || close - label + 1 >= QUOTA_NAME_MAX)
		return false;
	while (owner > label && strchr(" (/", owner[-1]) == NULL)
		owner--;
	memcpy(row->label, label, (size_t)(close + 1 - label));
	memcpy(row->owner, owner, (size_t)(close - owner));
	close++;
	return read_allowance(&close, &row->bytes) && read_allowance(&close, &row->files);
}

static void read_report(struct quota_report *quotas, const struct path_info *info, char *text)
{
	const char *user = info->layout.user;
	const char *owner = info->area == LAYOUT_GROUP ? path_info_group(info) : user;
	struct quota row;

	for (const char *line; (line = text_next_line(&text)) != NULL;) {
		if (!quota_parse_row(line, &row) || row.area != info->area)
			continue;
		if (strcmp(row.owner, owner) == 0)
			quotas->site = row;
		else if (strcmp(row.owner, user) == 0)
			quotas->personal = row;
	}
}

static struct quota_usage from_free(uint64_t left, uint64_t total)
{
	return (struct quota_usage){.used = total - MIN_OF(left, total), .limit = total};
}

bool quota_measure(struct quota_report *quotas, struct remote *remote, const struct path_info *info,
	struct error *err)
{
	const struct tree_place *there = &info->probe.there;
	const struct strlist *command = &info->layout.site.lists[SITE_QUOTA_COMMAND];
	struct process_result result = {0};

	*quotas = (struct quota_report){.disk.label = "its disk"};
	if (there->has_space) {
		quotas->disk.bytes = from_free(there->bytes_free, there->bytes_total);
		quotas->disk.files = from_free(there->files_free, there->files_total);
	}
	if (!info->layout.has_quota_command || command->count == 0 || info->root == NULL ||
		info->root->shared)
		return true;

	const bool ok = probe_run(remote, (const char *const *)command->items, &result, err);
	read_report(quotas, info, buf_string(&result.out));
	process_result_free(&result);
	return ok;
}

bool quota_fits(const struct quota_usage *usage, uint64_t more)
{
	const uint64_t least_used = usage->used - MIN_OF(usage->rounding, usage->used);

	return usage->limit == 0 || more <= usage->limit - MIN_OF(least_used, usage->limit);
}

double quota_share(const struct quota_usage *usage)
{
	return usage->limit > 0 ? (double)usage->used / (double)usage->limit : 0;
}

double quota_fullness(const struct quota *quota)
{
	return MAX_OF(quota_share(&quota->bytes), quota_share(&quota->files));
}

char *quota_text(const struct quota *quota)
{
	struct buf text = {0};

	buf_printf(&text, "%s holds %s of %s", quota->label, text_size(quota->bytes.used).text,
		text_size(quota->bytes.limit).text);
	if (quota->files.limit > 0)
		buf_printf(&text, " and %" PRIu64 " of %" PRIu64 " files", quota->files.used,
			quota->files.limit);
	return buf_detach(&text);
}

/* Settings, site profiles, and what a site says of quotas and purges. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/text.h"
#include "ccsync/config/destination.h"
#include "ccsync/config/settings.h"
#include "ccsync/storage/purge.h"
#include "ccsync/storage/quota.h"
#include "fuzz.h"

#define ORIGIN "the file"
#define NEW_PATH "/a \"b\" #c"

static void check_refusal(const struct error *err)
{
	REQUIRE(err->kind == ERROR_USAGE && text_starts_with(err->message, ORIGIN ", line "));
}

/* Setting one key in sound settings leaves them sound, and changes no other. */
static void check_edit(const char *text, const struct settings *before)
{
	const struct inifile *file = &before->layers[SETTINGS_PROJECT];
	struct settings after = {0};
	struct buf edited = {0};
	struct error err;

	buf_add_text(&edited, text);
	REQUIRE(settings_edit(&edited, "first", "path", NEW_PATH, &err));
	REQUIRE(settings_parse(&after, SETTINGS_PROJECT, ORIGIN, buf_string(&edited), &err));

	const struct inifile_item *set = settings_find(&after, SETTINGS_PROJECT, "first", "path");
	REQUIRE(set != NULL && strcmp(set->value, NEW_PATH) == 0);
	for (size_t i = 0; i < file->count; i++) {
		const struct inifile_item *was = &file->items[i];
		const struct inifile_item *is =
			settings_find(&after, SETTINGS_PROJECT, was->section, was->key);

		REQUIRE(is == set || (is != NULL && strcmp(is->value, was->value) == 0));
	}
	settings_free(&after);
	buf_free(&edited);
}

static void run_settings(struct reader input)
{
	char *text = input_text(&input);
	struct settings settings = {0};
	struct strlist names = {0};
	struct error err;

	if (settings_parse(&settings, SETTINGS_PROJECT, ORIGIN, text, &err)) {
		settings_remotes(&settings, &names);
		check_edit(text, &settings);
	} else {
		check_refusal(&err);
	}
	for (size_t i = 0; i < names.count; i++) {
		struct destination destination = {0};

		settings_destination(&settings, names.items[i], &destination);
		REQUIRE(destination.ssh.host == NULL || destination.ssh.host[0] != '-');
		destination_free(&destination);
	}
	strlist_free(&names);
	settings_free(&settings);
	free(text);
}

static void add_seed_settings(void)
{
	seed_file(FIXTURES "project/config-v1.ini");
	seed_text(
		"\xef\xbb\xbf[General]\r\nIdle: 90m ; note\r\n[remote \"first\"]\r\n  host='a@b'");
}

static void run_site(struct reader input)
{
	char *text = input_text(&input);
	struct site site = {.name = xstrdup("site"), .title = xstrdup("Site")};
	struct error err;

	if (site_parse(&site, ORIGIN, text, &err)) {
		free(purge_rule_text(&site));
		(void)site_has_host(&site, "login.example.org");
		REQUIRE(purge_deadline(&site, 1700000000, 1800000000) > 1700000000);
	} else {
		check_refusal(&err);
	}
	site_free(&site);
	free(text);
}

static void add_seed_site(void)
{
	for (const struct site_text *site = site_texts; site->name != NULL; site++)
		seed_text(site->text);
}

static void run_quota(struct reader input)
{
	char *line = input_text(&input);
	struct quota row;

	if (quota_parse_row(line, &row)) {
		REQUIRE(strstr(line, row.label) != NULL && strstr(row.label, row.owner) != NULL);
		REQUIRE(quota_fullness(&row) >= 0);
		REQUIRE(quota_fits(&row.bytes, 1) || !quota_fits(&row.bytes, UINT64_MAX));
		REQUIRE(row.bytes.used >= row.bytes.limit || quota_fits(&row.bytes, 1));
		free(quota_text(&row));
	}
	free(line);
}

static void add_seed_quota(void)
{
	seed_text("/project (project def-prof)  479GB/1000GB     ->  497K/ 500K");
	seed_text(" /scratch (user alice) ->  0  B/  1.5TiB       13 / 500K");
}

static void run_purge(struct reader input)
{
	char *list = input_text(&input);
	struct purge_list listed = {0};
	struct buf text = {0};

	buf_printf(&text, "%s\n/scratch/alice/last file\n", list);
	purge_list_parse(&listed, buf_string(&text), "alice");
	REQUIRE(purge_list_has(&listed, "last file"));
	free(listed.items);
	buf_free(&text);
	free(list);
}

static void add_seed_purge(void)
{
	seed_text("/lustre/scratch/alice/a b.csv\t12 2026-01-01\r\n\"/scratch/alice/c\",1|2\n");
}

const struct target settings_target = {"settings", run_settings, add_seed_settings, 6000};
const struct target site_target = {"site-profiles", run_site, add_seed_site, 6000};
const struct target quota_target = {"quota", run_quota, add_seed_quota, 20000};
const struct target purge_target = {"purge-lists", run_purge, add_seed_purge, 20000};

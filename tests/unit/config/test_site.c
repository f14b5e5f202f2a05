#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/config/site.h"
#include "ccsync/os/userdirs.h"
#include "temp_folder.h"

static struct error err;
static struct site site;

static void leave(void)
{
	site_free(&site);
	temp_folder_leave();
}

TestSuite(site, .init = temp_folder_enter, .fini = leave);

static const char *found_by(
	bool (*find)(struct site *, const char *, struct error *), const char *word)
{
	site_free(&site);
	return find(&site, word, &err) ? site.name : err.message;
}

static void write_profile(const char *file, const char *text)
{
	char *path = userdirs_config(file);

	temp_folder_write(path, text);
	free(path);
}

Test(site, every_profile_has_a_source_and_a_date_and_owns_its_login_host)
{
	size_t count = 0;

	for (const struct site_text *built = site_texts; built->name != NULL; built++, count++) {
		cr_assert_str_eq(found_by(site_load, built->name), built->name);
		cr_assert(site.source != NULL && site.checked != NULL, "%s", built->name);

		char *login = xstrdup(site.login != NULL ? site.login : built->name);
		cr_assert_str_eq(found_by(site_for_host, login), built->name);
		free(login);
	}
	cr_assert_geq(count, 16);
}

Test(site, hosts_match_whole_and_in_any_case)
{
	cr_assert_str_eq(found_by(site_for_host, "Robot.Fir.AllianceCan.ca"), "fir");
	cr_assert_str_eq(found_by(site_for_host, "tri-dm3.scinet.utoronto.ca"), "trillium");
	cr_assert_str_eq(found_by(site_for_host, "ls6.tacc.utexas.edu"), "tacc");
	cr_assert_str_eq(found_by(site_for_host, "narval.alliancecan.ca.example.org"), "generic");
}

Test(site, a_retired_cluster_has_a_successor)
{
	const char *const cases[][2] = {{"cedar.computecanada.ca", "fir"}, {"graham", "nibi"},
		{"beluga", "rorqual"}, {"niagara", "trillium"}, {"vector", "killarney"},
		{"fir", "generic"}};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		cr_assert_str_eq(found_by(site_successor, cases[i][0]), cases[i][1]);
}

Test(site, the_users_file_changes_only_the_keys_that_it_has)
{
	write_profile("sites/narval.ini", "Purge-Days = 30\r\nscratch = /fast/{user}, $FAST\r\n");
	cr_assert_str_eq(found_by(site_for_host, "narval.alliancecan.ca"), "narval");
	cr_assert_eq(site.purge_days, 30);
	cr_assert_eq(site.purge, SITE_PURGE_ATIME_CTIME);
	cr_assert_str_eq(site.lists[SITE_SCRATCH].items[1], "$FAST");
	cr_assert(strlist_has(&site.lists[SITE_SCRATCH], "~/links/scratch"),
		"the generic ones follow");
}

Test(site, a_mistake_in_a_profile_is_named_with_its_line)
{
	const char *const cases[][2] = {{"\nscrach = /x", "mine.ini, line 2: unknown key"},
		{"purge = atime", "`purge_days` is not"},
		{"purge_days = 3", "which time of a file"}, {"scratch = tmp", "not a whole path"},
		{"[mine]\nport = 1", "line 1: a profile has no"}, {"login = -x", "not a host"},
		{"port = 1\nport = 2", "already set"}, {"version = 2", "newer"}};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		write_profile("sites/mine.ini", cases[i][0]);
		cr_assert_not_null(
			strstr(found_by(site_load, "mine"), cases[i][1]), "%s", err.message);
	}
}

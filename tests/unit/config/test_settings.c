#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/config/destination.h"
#include "ccsync/config/names.h"
#include "ccsync/config/settings.h"
#include "temp_folder.h"

TestSuite(settings, .init = temp_folder_enter, .fini = temp_folder_leave);

static struct error err;

/* The remote "a" in one line, or the error. */
static const char *read_as(const char *user, const char *project)
{
	static char line[2 * PATH_BYTES_MAX];
	struct settings settings = {0};
	struct destination d = {0};

	if (settings_parse(&settings, SETTINGS_USER, "user", user, &err) &&
		settings_parse(&settings, SETTINGS_PROJECT, "file", project, &err)) {
		settings_destination(&settings, "a", &d);
		snprintf(line, sizeof(line), "%s|%s|%s|%u", d.ssh.host ? d.ssh.host : "", d.path,
			d.ssh.no_helper ? "sftp" : "helper", d.ssh.idle_seconds);
	} else {
		cr_assert_eq(err.kind, ERROR_USAGE);
		snprintf(line, sizeof(line), "%s / %s", err.message, err.hint);
	}
	destination_free(&d);
	settings_free(&settings);
	return line;
}

Test(settings, a_file_as_people_save_it_reads_like_a_clean_one)
{
	const char *const files[] = {
		"[remote a]\nhost = h\npath = ~/x y\nhelper = no\nidle = 30m\n",
		"\xef\xbb\xbf[remote a]\r\nhost = h\r\npath = ~/x y\r\nhelper = no\r\nidle = 30m",
		"[ Remote  \"A\" ] # mine\n  HOST=\xc2\xa0h\n\tPath : x y/\n  Helper = False\n  "
		"idle=30 "
		"min\n",
		"helper = off ; slow\n[general]\nidle = 1800s\n[remote a]\nhost = 'h' # it\n"
		"; path = z\npath = \"$HOME/./x y\"\n",
	};

	for (size_t i = 0; i < COUNT_OF(files); i++)
		cr_assert_str_eq(read_as("", files[i]), "h|x y|sftp|1800", "file %zu", i);
}

Test(settings, long_lines_are_read_whole)
{
	struct buf path = {0};

	while (path.len < 3000)
		buf_add_text(&path, "/a-folder-with-a-name");

	char *file = xasprintf("# %s = x\n[remote a]\npath = %s\nhost = h\n", buf_string(&path),
		buf_string(&path));
	char *expected = xasprintf("h|%s|helper|0", buf_string(&path));
	cr_assert_str_eq(read_as("", file), expected);
	free(expected);
	free(file);
	buf_free(&path);
}

Test(settings, the_project_is_over_the_user_and_a_remote_over_the_general_keys)
{
	const char *user = "idle = 1s\nhelper = no\n[remote a]\nidle = 2s\nhost = u\n";

	cr_assert_str_eq(read_as(user, ""), "u||sftp|2");
	cr_assert_str_eq(read_as(user, "idle = 3s\n[remote b]\nhelper = yes\n"), "u||sftp|3");
	cr_assert_str_eq(
		read_as(user, "[remote a]\nidle = 4s\n[general]\nidle = 3s\n"), "u||sftp|4");
}

Test(settings, a_mistake_is_named_with_its_line_and_the_cure)
{
	const char *const cases[][3] = {
		{"\ntranport = ssh", "file, line 2: unknown key", "did you mean `transport`"},
		{"\n[remot a]\nhost = h", "line 2: unknown section", "did you mean `remote`"},
		{"[narval]\nhost = h", "line 1: unknown section `narval`", "[remote NAME]"},
		{"transport = libssh", "unknown transport", "`libssh2`"},
		{"site = narvel", "line 1: unknown site", "`narval`"},
		{"helper = maybe", "line 1", "yes or no"},
		{"idle = 30", "line 1", "unit"},
		{"idle = -1h", "line 1", "unit"},
		{"idle = 99999999999999999999999d", "line 1", "30d"},
		{"port = 65536", "line 1", "65535"},
		{"ssh_config = here", "line 1", "~/"},
		{"host = h", "one remote", "[remote NAME]"},
		{"[remote a]\ndefault_remote = a", "line 2", "above"},
		{"[remote a]\npath = x\npath = y", "line 3", "already set on line 2"},
		{"[remote a]\npath = ~", "line 2", "whole home"},
		{"[remote a]\npath = x/../..", "line 2", "whole home"},
		{"[remote a]\npath = $SCRATCH/x", "line 2", "does not expand"},
		{"[remote a]\npath = \"x", "line 2", "quotes"},
		{"[remote a]\nhost = -oProxyCommand=x", "line 2", "not a host"},
		{"[remote ../a]\nhost = h", "line 1", "remote's name"},
		{"[remote]\nhost = h", "line 1", "remote's name"},
		{"[remote a123456789b123456789c123456789d123456789e123456789]\nhost = h", "line 1",
			"too long"},
		{"helper = no\nsome words\n", "line 2", "key = value"},
		{"# old Mac\rhelper = no\r", "line 1", "carriage return"},
		{"version = 2\nnovelty = 1", "version 2 is newer", "upgrade"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const char *said = read_as("", cases[i][0]);

		cr_assert(strstr(said, cases[i][1]) && strstr(said, cases[i][2]), "%s: %s",
			cases[i][0], said);
	}
	cr_assert_not_null(strstr(read_as("[remote a]\npath = x", ""), "every project"));
}

Test(settings, an_edit_keeps_the_rest_of_the_file)
{
	struct buf text = {0};

	buf_add_text(
		&text, "# mine\r\n[remote a]\r\npath = old\r\n\r\n[remote b]\r\nhost = b # why");
	cr_assert(settings_edit(&text, "a", "path", "new", &err));
	cr_assert(settings_edit(&text, "a", "host", "h", &err));
	cr_assert(settings_edit(&text, "b", "host", "b", &err));
	cr_assert(settings_edit(&text, "c", "host", "c", &err));
	cr_assert_str_eq(buf_string(&text),
		"# mine\r\n[remote a]\r\npath = new\r\nhost = h\r\n\r\n[remote b]\r\nhost = b # "
		"why\r\n"
		"\r\n[remote c]\r\nhost = c\r\n");
	buf_free(&text);
}

Test(settings, any_path_that_is_written_is_read_back)
{
	const char *const paths[] = {
		"/a ; b", "/a #1", "/say \"x\" ; 'y'", "/a=b:c", "/end ", "/\xff\\"};

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		char *expected = xasprintf("|%s|helper|0", paths[i]);
		struct buf text = {0};

		cr_assert(settings_edit(&text, "a", "path", paths[i], &err));
		cr_assert_str_eq(read_as("", buf_string(&text)), expected);
		buf_free(&text);
		free(expected);
	}
}

Test(settings, a_host_is_never_an_option_or_a_command)
{
	const char *const good[] = {"h", "alice@a-b.c", "a@corp.org@h", "::1", "fe80::1%eth0"};
	const char *const bad[] = {
		"", "-F", "alice@-F", "-l@h", "@h", "a@", "a b", "a;b", "$(x)", "a\nb", "h:path"};

	for (size_t i = 0; i < COUNT_OF(good); i++)
		cr_assert(names_check_host(good[i], &err), "%s", good[i]);
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		cr_assert_not(names_check_host(bad[i], &err), "%s", bad[i]);
}

Test(settings, a_remote_is_named_after_its_host)
{
	const char *const cases[][3] = {{"alice@narval.alliancecan.ca", "narval", "narval"},
		{"trillium-gpu.alliancecan.ca", "trillium", "trillium-gpu"},
		{"login.server.mila.quebec", "mila", "mila"},
		{"login2.hpc.example.org", NULL, "hpc"}, {"127.0.0.1", NULL, "127.0.0.1"},
		{"::1", NULL, "__1"}};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *name = names_remote_for(cases[i][0], cases[i][1]);

		cr_assert_str_eq(name, cases[i][2]);
		cr_assert(names_check_remote(name, &err));
		free(name);
	}
}

#include <criterion/criterion.h>

#include "ccsync/remote/address.h"

static void expect_remote(const char *text, const char *host, int port, const char *path)
{
	struct address address;
	struct error err;

	cr_assert(address_parse(&address, text, &err), "%s: %s", text, err.message);
	cr_assert_eq(address.kind, ADDRESS_HOST, "%s", text);
	cr_assert_str_eq(address.host, host);
	cr_assert_eq(address.port, port);
	cr_assert_str_eq(address.path, path);
	address_free(&address);
}

Test(address, a_colon_before_any_slash_names_a_host)
{
	expect_remote("narval:a/b:c", "narval", 0, "a/b:c");
	expect_remote("alice@narval:/scratch", "alice@narval", 0, "/scratch");
	expect_remote("a@uni.ca@narval:x@y", "a@uni.ca@narval", 0, "x@y");
	expect_remote("[::1]:x", "::1", 0, "x");
	expect_remote("alice@[fe80::1]:", "alice@fe80::1", 0, "");
}

Test(address, a_tilde_stands_for_a_home)
{
	struct address address;
	struct error err;

	expect_remote("narval:~", "narval", 0, "");
	expect_remote("narval:~//a/~", "narval", 0, "a/~");
	cr_assert(address_parse(&address, "narval:~bob/data", &err));
	cr_assert_str_eq(address.home_of, "bob");
	cr_assert_str_eq(address.path, "data");
	address_free(&address);
}

Test(address, a_uri_has_a_port_and_escapes)
{
	expect_remote("scp://narval", "narval", 0, "");
	expect_remote("scp://alice@narval:2222/a%20b+c", "alice@narval", 2222, "a b c");
	expect_remote("scp://narval//etc/motd", "narval", 0, "/etc/motd");
	expect_remote("scp://[::1]:22/x", "::1", 22, "x");
}

Test(address, other_paths_are_local_or_in_the_project)
{
	const char *const local[] = {"a", "./a:b", "/a:b", "a/b:c", "[a:b", "a@b", "[x/y]:z"};
	struct address address;
	struct error err;

	for (size_t i = 0; i < COUNT_OF(local); i++) {
		cr_assert(address_parse(&address, local[i], &err));
		cr_assert_eq(address.kind, ADDRESS_LOCAL, "%s", local[i]);
		cr_assert_str_eq(address.path, local[i]);
		address_free(&address);
	}
	cr_assert(address_parse(&address, ":logs", &err));
	cr_assert_eq(address.kind, ADDRESS_PROJECT);
	cr_assert_str_eq(address.path, "logs");
	address_free(&address);
}

Test(address, malformed_operands_are_usage_errors)
{
	const char *const bad[] = {"", "-x:a", "alice@-x:a", "alice@:a", "@narval:a", "[]:a",
		"scp://", "scp://h:0/a", "scp://h:65536/a", "scp://h:x/a", "scp://h/%0",
		"scp://h/%00", "scp://h/%zz", "scp://%2dx/a"};

	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		struct address address;
		struct error err;

		cr_assert_not(address_parse(&address, bad[i], &err), "%s", bad[i]);
		cr_assert_eq(err.kind, ERROR_USAGE);
		address_free(&address);
	}
}

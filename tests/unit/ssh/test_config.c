#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/base64.h"
#include "ccsync/ssh/config.h"

#define ACCOUNT "user alice\nhostname login.example.org\nport 22\n"

static bool share_a_login(const char *first, const char *second)
{
	struct ssh_config a = {0}, b = {0};

	ssh_config_parse(&a, first);
	ssh_config_parse(&b, second);

	const bool same = hash_equal(ssh_config_identity(&a, SSH_TRANSPORT_AUTO),
		ssh_config_identity(&b, SSH_TRANSPORT_AUTO));
	ssh_config_free(&a);
	ssh_config_free(&b);
	return same;
}

Test(ssh_config, tells_accounts_routes_and_chosen_keys_apart)
{
	cr_assert(share_a_login("host a\nidentityfile /k\n" ACCOUNT, "host b\n" ACCOUNT));
	cr_assert_not(share_a_login(ACCOUNT, "user bob\n" ACCOUNT));
	cr_assert_not(share_a_login(ACCOUNT, "proxyjump gate\n" ACCOUNT));
	cr_assert_not(share_a_login("host a\nproxycommand dial %n\n" ACCOUNT,
		"host b\nproxycommand dial %n\n" ACCOUNT));
	cr_assert_not(share_a_login("identitiesonly yes\nidentityfile /transfer\n" ACCOUNT,
		"identitiesonly yes\nidentityfile /slurm\n" ACCOUNT));
}

Test(ssh_config, expands_tokens_and_in_paths_variables)
{
	struct ssh_config config = {0};

	ssh_config_parse(&config, "host narval\n" ACCOUNT);
	cr_assert_eq(setenv("KEYS", "/keys", 1), 0);

	char *path = ssh_config_expand(&config, "${KEYS}/%r@%h:%p-%n-100%%%", true);
	char *command = ssh_config_expand(&config, "dial ${KEYS} %h", false);
	cr_assert_str_eq(path, "/keys/alice@login.example.org:22-narval-100%%");
	cr_assert_str_eq(command, "dial ${KEYS} login.example.org");
	free(path);
	free(command);
	ssh_config_free(&config);
}

Test(ssh_config, offers_only_algorithms_that_the_user_allows)
{
	struct ssh_config config = {0};

	ssh_config_parse(&config, "ciphers aes256-ctr,aes128-ctr-x,aes128-gcm\n");

	char *kept = ssh_config_filter(&config, "ciphers", "aes128-gcm,aes128-ctr,aes256-ctr");
	cr_assert_str_eq(kept, "aes128-gcm,aes256-ctr");
	free(kept);
	ssh_config_free(&config);
}

Test(base64, spells_every_length_of_padding_both_ways)
{
	static const char *const spelled[] = {"", "/w==", "//4=", "//4A", "//4AAQ=="};
	static const uint8_t bytes[] = {0xff, 0xfe, 0, 1};

	for (size_t n = 0; n < COUNT_OF(spelled); n++) {
		char *text = base64_encode(bytes, n);
		struct buf back = {0};

		cr_assert_str_eq(text, spelled[n]);
		base64_decode(&back, text);
		cr_assert(back.len == n && memcmp(buf_string(&back), bytes, n) == 0);
		buf_free(&back);
		free(text);
	}
}

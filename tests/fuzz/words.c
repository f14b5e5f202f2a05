/* What `ssh -G` prints, and the words that users type or that the cluster makes ccsync show. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/jobs/submit/sweep.h"
#include "ccsync/remote/address.h"
#include "ccsync/remote/streams/tunnel.h"
#include "ccsync/ssh/config.h"
#include "fuzz.h"
#include "remote/streams/relay.h"

static void run_ssh_settings(struct reader input)
{
	char *text = input_text(&input);
	struct ssh_config config = {0};
	struct strlist paths = {0};

	ssh_config_parse(&config, text);
	ssh_config_paths(&config, "identityfile", &paths);
	ssh_config_paths(&config, "userknownhostsfile", &paths);
	free(ssh_config_expand(&config, ssh_config_get(&config, "proxycommand"), false));
	(void)ssh_config_identity(&config, SSH_TRANSPORT_AUTO);

	char *kept = ssh_config_filter(&config, "ciphers", "one,two");
	REQUIRE(kept[0] == '\0' || strstr("one,two", kept) != NULL);
	free(kept);
	strlist_free(&paths);
	ssh_config_free(&config);
	free(text);
}

static void add_seed_ssh_settings(void)
{
	seed_text("host a\nuser alice\nhostname h\nport 22\nidentitiesonly yes\nciphers two,three\n"
		  "identityfile ~/%r@%h:%p-%C-${HOME}\nuserknownhostsfile /a %d/%L%l%u%i%k\n"
		  "proxycommand dial %n %%\nproxyjump gate\n");
}

static void check_address(const char *word)
{
	struct address address = {0};
	struct error err;

	if (!address_parse(&address, word, &err))
		REQUIRE(err.kind == ERROR_USAGE);
	else if (address.kind == ADDRESS_LOCAL)
		REQUIRE(strcmp(address.path, word) == 0);
	else
		REQUIRE(address.path != NULL &&
			(address.kind != ADDRESS_HOST || address.host[0] != '\0'));
	address_free(&address);
}

/* As an operand of forward, and as what its relay prints. */
static void check_ports(const char *word)
{
	struct tunnel_port port;
	struct relay relay = {0};

	REQUIRE(!tunnel_parse_port(word, &port) || port.remote != 0);
	buf_add_text(&relay.output.out, word);
	while (relay_next_closed(&relay) != 0)
		continue;
	relay_stop(&relay);
}

static void check_path(const char *word)
{
	char *tidy = path_tidy(word), *twice = path_tidy(tidy);

	REQUIRE(strcmp(tidy, twice) == 0);
	REQUIRE(!path_is_safe(word) || strcmp(tidy, word) == 0);
	free(twice);
	free(tidy);
}

static void check_shown(const char *word)
{
	char *shown = text_escape(word);
	size_t len = 0;

	for (const char *at = shown; *at != '\0'; at += len) {
		const uint8_t first = (uint8_t)at[0];

		len = text_utf8_len(at, strlen(at));
		REQUIRE(len > 0 && first >= ' ' && first != 0x7f);
		REQUIRE(first != 0xc2 || (uint8_t)at[1] >= 0xa0);
	}
	free(shown);
}

/* Any word survives being stored as a value, and being filled in. */
static void check_sweep(const char *word)
{
	struct sweep sweep = {0};
	struct strlist stored = {0}, words = {0}, filled = {0};
	struct error err;

	REQUIRE(sweep_add(&sweep, word, &err) || err.kind == ERROR_USAGE);
	strlist_take(&stored, xasprintf("x=%s", word));
	sweep_restore(&sweep, &stored);
	strlist_add(&words, "{x}");
	strlist_add(&words, word);
	sweep_fill(&sweep, &words, 0, &filled);
	REQUIRE(filled.count == 2 && strcmp(filled.items[0], word) == 0);
	strlist_free(&filled);
	strlist_free(&words);
	strlist_free(&stored);
	sweep_free(&sweep);
}

static void run_words(struct reader input)
{
	char *word = input_text(&input);
	uint64_t bytes = 0;

	check_address(word);
	check_ports(word);
	check_path(word);
	check_shown(word);
	check_sweep(word);
	if (text_parse_size(word, &bytes))
		(void)text_size(bytes);
	free(word);
}

static void add_seed_words(void)
{
	seed_text("scp://alice@[::1]:2222/a%20b");
	seed_text("alice@cluster:~bob/../caf\xc3\xa9/./\xc2\x9b\033[2J");
	seed_text("1.5 GiB");
	seed_text("16006:6006");
	seed_text("Welcome\n" PORT_RELAY_CLOSED "8888\n");
	seed_text("lr=a\\,b,{1..3},*.csv,{x}{{y}}${z}");
}

const struct target ssh_settings_target = {
	"ssh-settings", run_ssh_settings, add_seed_ssh_settings, 6000};
const struct target words_target = {"words", run_words, add_seed_words, 20000};

/* A login through libssh2, and the decision to leave it to ssh before any factor is spent. */
#include "ssh/library.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/base64.h"
#include "ccsync/os/process.h"
#include "ssh/compression.h"
#include "ssh/library/auth.h"
#include "ssh/library/channels.h"
#include "ssh/library/hostkey.h"
#include "ssh/library/socket.h"

/* One list serves every version. libssh2's chacha20 is slow, and has had an overflow. */
#define CIPHERS "aes128-gcm@openssh.com,aes256-gcm@openssh.com,aes128-ctr,aes256-ctr"
#define MACS                                                                                       \
	"hmac-sha2-256,hmac-sha2-512,hmac-sha2-256-etm@openssh.com,hmac-sha2-512-etm@openssh.com"
#define EXCHANGES                                                                                  \
	"curve25519-sha256,curve25519-sha256@libssh.org,ecdh-sha2-nistp256,ecdh-sha2-nistp384,"    \
	"ecdh-sha2-nistp521,diffie-hellman-group-exchange-sha256,diffie-hellman-group16-sha512,"   \
	"diffie-hellman-group18-sha512,diffie-hellman-group14-sha256"

enum { SHA256_BYTES = 32 };

static const struct {
	const char *key, *name;
	bool never_ignored; /* it limits which hosts are trusted */
} ssh_only[] = {
	{.key = "revokedhostkeys", .name = "RevokedHostKeys", .never_ignored = true},
	{.key = "knownhostscommand", .name = "KnownHostsCommand", .never_ignored = true},
	{.key = "verifyhostkeydns", .name = "VerifyHostKeyDNS"},
	{.key = "nohostauthenticationforlocalhost", .name = "NoHostAuthenticationForLocalhost"},
	{.key = "certificatefile", .name = "a certificate"},
	{.key = "pkcs11provider", .name = "a PKCS#11 token"},
	{.key = "hostbasedauthentication", .name = "host-based login"},
	{.key = "gssapikeyexchange", .name = "Kerberos"},
	{.key = "proxyusefdpass", .name = "ProxyUseFdpass"},
	{.key = "bindaddress", .name = "BindAddress"},
	{.key = "bindinterface", .name = "BindInterface"},
	{.key = "forwardagent", .name = "ForwardAgent"},
	{.key = "setenv", .name = "SetEnv"},
};

static bool leave_to_ssh(struct transport_login *login, const char *what)
{
	login->needs_ssh = xasprintf("libssh2 %s cannot use %s", libssh2_version(0), what);
	return false;
}

/* Debian turns GSSAPIAuthentication on for everybody, so only a ticket tells. */
static bool has_kerberos_ticket(const struct ssh_config *config)
{
	static const char *const argv[] = {"klist", "-s", NULL};
	struct process_result result = {0};
	struct error ignored;
	const bool has = ssh_config_is_on(config, "gssapiauthentication") &&
		process_capture(&(struct process_spec){.argv = argv}, NULL, &result, &ignored) &&
		result.status == 0;

	process_result_free(&result);
	return has;
}

static bool is_supported(struct transport_login *login, const struct hostkey_known *known,
	const struct user_keys *keys)
{
	const struct ssh_config *config = login->config;
	const bool forced = login->options->transport == SSH_TRANSPORT_LIBRARY;

	for (size_t i = 0; i < COUNT_OF(ssh_only); i++)
		if ((!forced || ssh_only[i].never_ignored) &&
			ssh_config_is_on(config, ssh_only[i].key))
			return leave_to_ssh(login, ssh_only[i].name);
	if (forced)
		return true;
	if (keys->unusable != NULL) {
		login->needs_ssh = xstrdup(keys->unusable);
		return false;
	}
	if (known->certified)
		return leave_to_ssh(login, "a host certificate");
	for (size_t i = 0; i < keys->count; i++)
		if (keys->items[i].encrypted && keys->items[i].in_agent == NULL &&
			ssh_config_is_on(config, "addkeystoagent"))
			return leave_to_ssh(login, "AddKeysToAgent");
	/* That it lacks the server's algorithms would show only after the jump host's login. */
	if (!library_session_is_modern() && ssh_config_has_proxy(config))
		return leave_to_ssh(login, "every server behind a proxy");
	return !has_kerberos_ticket(config) || leave_to_ssh(login, "Kerberos");
}

/* libssh2 would drop the other names itself, but 1.10 does that with a memcpy that overlaps. */
static char *known_names(LIBSSH2_SESSION *ssh, int method, char *list)
{
	const char **known = NULL;
	const int count = libssh2_session_supported_algs(ssh, method, &known);
	struct buf kept = {0};

	for (const char *name; (name = strsep(&list, ",")) != NULL;)
		for (int i = 0; i < count; i++)
			if (strcmp(name, known[i]) == 0)
				buf_printf(&kept, "%s%s", kept.len > 0 ? "," : "", name);
	if (count > 0)
		libssh2_free(ssh, (void *)known);
	return buf_detach(&kept);
}

/* Frees `wanted`. The two directions must agree, or 1.11 crashes. */
static bool prefer(LIBSSH2_SESSION *ssh, int outward, int inward, char *wanted)
{
	char *list = known_names(ssh, outward, wanted);
	const bool ok = list[0] != '\0' && libssh2_session_method_pref(ssh, outward, list) == 0 &&
		(inward == outward || libssh2_session_method_pref(ssh, inward, list) == 0);

	free(list);
	free(wanted);
	return ok;
}

static bool choose_algorithms(
	LIBSSH2_SESSION *ssh, struct transport_login *login, const struct hostkey_known *known)
{
	const struct ssh_config *config = login->config;
	char *exchanges = ssh_config_filter(config, "kexalgorithms", EXCHANGES);
	/* Without ext-info-c, 1.11.0 signs with RSA as 1.10 does. Later ones add it themselves. */
	const bool name_extensions =
		library_session_is_modern() && libssh2_version(0x010b01) == NULL;
	const bool ok = exchanges[0] != '\0' &&
		prefer(ssh, LIBSSH2_METHOD_KEX, LIBSSH2_METHOD_KEX,
			xasprintf("%s%s", exchanges, name_extensions ? ",ext-info-c" : "")) &&
		prefer(ssh, LIBSSH2_METHOD_HOSTKEY, LIBSSH2_METHOD_HOSTKEY,
			hostkey_preference(known, config)) &&
		prefer(ssh, LIBSSH2_METHOD_CRYPT_CS, LIBSSH2_METHOD_CRYPT_SC,
			ssh_config_filter(config, "ciphers", CIPHERS)) &&
		prefer(ssh, LIBSSH2_METHOD_MAC_CS, LIBSSH2_METHOD_MAC_SC,
			ssh_config_filter(config, "macs", MACS));

	(void)libssh2_session_flag(
		ssh, LIBSSH2_FLAG_COMPRESS, compression_is_wanted(login->socket));
	free(exchanges);
	return ok || leave_to_ssh(login, "the algorithms that your ssh settings allow");
}

static bool handshake(
	struct library_session *session, struct transport_login *login, struct error *err)
{
	const double seconds = library_socket_timeout(login->config);
	int result = 0;

	do
		result = libssh2_session_handshake(session->ssh, session->socket);
	while (result == LIBSSH2_ERROR_EAGAIN &&
		library_session_await(session, login->dialog, seconds));
	if (result == 0)
		return true;
	/* Both ends list their algorithms first, so a mismatch shows before the server hangs up. */
	if (!session->broken && result != LIBSSH2_ERROR_SOCKET_DISCONNECT)
		return leave_to_ssh(login, "this server's algorithms");
	/* A proxy may have failed to log in, which must not be tried again. */
	(void)error_set(err,
		ssh_config_has_proxy(login->config) ? ERROR_CONNECT : ERROR_DISCONNECTED, NULL,
		"cannot connect to %s: %s", login->options->label,
		session->timed_out ? "it does not answer"
				   : "it closed the connection before the login");
	return error_hint(
		err, "check the network; see whether `ssh %s` works", login->options->host);
}

static bool check_host(struct library_session *session, struct transport_login *login,
	const struct hostkey_known *known, struct error *err)
{
	size_t len = 0;
	const char *blob = libssh2_session_hostkey(session->ssh, &len, NULL);
	const char *digest = libssh2_hostkey_hash(session->ssh, LIBSSH2_HOSTKEY_HASH_SHA256);
	char *key = blob != NULL && digest != NULL
		? hostkey_text((struct reader){(const uint8_t *)blob, len})
		: NULL;

	if (key == NULL ||
		(login->options->transport == SSH_TRANSPORT_AUTO &&
			hostkey_is_of_other_type(known, key))) {
		free(key);
		return leave_to_ssh(login, "the host key that is on record");
	}

	char *encoded = base64_encode(digest, SHA256_BYTES);
	char *fingerprint = xasprintf("SHA256:%.*s", (int)strcspn(encoded, "="), encoded);
	const bool ok = hostkey_verify(login, known, key, fingerprint, err);
	free(fingerprint);
	free(encoded);
	free(key);
	return ok;
}

bool library_login(struct transport_login *login, struct transport **transport, struct error *err)
{
	struct library_session *session = library_session_new();
	struct hostkey_known known = {0};
	struct user_keys keys = {0};

	user_keys_gather(&keys, session->ssh, login->config);

	const bool ok = hostkey_look_up(&known, login->config, err) &&
		is_supported(login, &known, &keys) &&
		choose_algorithms(session->ssh, login, &known) &&
		library_socket_open(login, &session->socket, err) &&
		handshake(session, login, err) && check_host(session, login, &known, err) &&
		auth_log_in(session, login, &keys, err);
	user_keys_free(&keys);
	hostkey_free(&known);
	if (ok)
		*transport = library_channels_new(session);
	else
		library_session_free(session);
	return ok;
}

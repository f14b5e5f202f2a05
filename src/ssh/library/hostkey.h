/* Host keys, looked up with ssh-keygen, since libssh2's own matching accepts revoked ones. */
#pragma once

#include "ssh/transport.h"

/* Keys are "TYPE BASE64". */
struct hostkey_known {
	char *name; /* as in known_hosts */
	struct strlist keys, revoked;
	struct strlist portless; /* the host's keys on port 22, which do if there are no others */
	char *file;              /* where the first of `keys` is */
	bool certified;          /* an authority vouches for it */
};

bool hostkey_look_up(
	struct hostkey_known *known, const struct ssh_config *config, struct error *err);
void hostkey_free(struct hostkey_known *known);

/* The algorithms to offer, those of known keys first. The caller frees it. */
char *hostkey_preference(const struct hostkey_known *known, const struct ssh_config *config);
/* "TYPE BASE64" for a key in SSH's encoding, or NULL. The caller frees it. */
char *hostkey_text(struct reader blob);
/* True if the host has known keys, but none of this key's type. */
bool hostkey_is_of_other_type(const struct hostkey_known *known, const char *key);
/* Accepts a known key, and an unknown one that the user confirms, which it then stores. */
bool hostkey_verify(const struct transport_login *login, const struct hostkey_known *known,
	const char *key, const char *fingerprint, struct error *err);

/* User authentication through libssh2. */
#pragma once

#include "ssh/library/user_keys.h"

/* Takes the session through every step that the server demands. */
bool auth_log_in(struct library_session *session, const struct transport_login *login,
	const struct user_keys *keys, struct error *err);

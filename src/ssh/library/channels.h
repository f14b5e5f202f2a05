/* The keeper's channels on a libssh2 session. */
#pragma once

#include "ssh/library/session.h"

/* The transport over a session that is logged in, which it takes over. */
struct transport *library_channels_new(struct library_session *session);

/* The transport through libssh2. */
#pragma once

#include "ssh/transport.h"

/* With `needs_ssh` set, no login was tried and `err` is untouched. */
bool library_login(struct transport_login *login, struct transport **transport, struct error *err);

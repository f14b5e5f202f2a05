/* The transport through a master process of the system's ssh. */
#pragma once

#include "ssh/transport.h"

/* Starts a master, which logs in. */
bool master_login(struct transport_login *login, struct transport **transport, struct error *err);
/* Through the user's own ControlMaster; NULL unless there is one and it reaches the server. */
struct transport *master_join(const struct ssh_config *config);

/* The helper's end of the protocol. */
#pragma once

#include "ccsync/base/error.h"

/* Greets, then answers requests until the input ends. False if it ends within a request. */
bool helper_server_run(int in, int out, struct error *err);

/* Asking the user during a login: on the terminal or through SSH_ASKPASS, as OpenSSH chooses. */
#pragma once

#include "ccsync/base/buf.h"

enum prompt_result { PROMPT_ANSWERED, PROMPT_CANCELLED, PROMPT_NOBODY };

/* The question is untrusted and may have several lines. Appends the answer. */
enum prompt_result prompt_ask(const char *question, bool echo, struct buf *answer);
/* Overwrites and frees a buffer that held a secret. */
void prompt_forget(struct buf *secret);

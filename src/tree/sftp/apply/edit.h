/* The tasks that write no content: removals, moves, folders, links and attributes. */
#pragma once

#include "tree/sftp/apply/run.h"

/* Starts any change but a CHANGE_FILE or a CHANGE_COPY. */
void sftp_edit_start(struct sftp_run *run, struct change *change);

/* Writing to the SFTP tree what the feed brings. */
#pragma once

#include "tree/sftp/apply/run.h"

/* Carries out a run's CHANGE_FILE changes, until they are settled. False if the feed failed. */
bool sftp_upload(struct sftp_run *run, struct change *changes, size_t count, struct error *err);

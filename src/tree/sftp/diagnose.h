/* Tells apart a full disk, a quota and a read-only disk, which SFTP all calls "Failure". */
#pragma once

#include "tree/sftp/client.h"

/*
 * The cause of an SFTP_FAILURE, given the answer to a STATVFS that followed it, and the number of
 * `bytes` that were to be written. `otherwise` is for a disk that shows no cause.
 */
enum fault sftp_diagnose(const struct sftp_answer *space, uint64_t bytes, enum fault otherwise);
/* True if two answers to STATVFS are known to speak of different disks. */
bool sftp_diagnose_other_disk(const struct sftp_answer *one, const struct sftp_answer *other);

/* The checks that commands make before they write. */
#pragma once

#include "ccsync/storage/disk_space.h"
#include "ccsync/storage/job_rules.h"
#include "ccsync/storage/layout.h"
#include "ccsync/storage/write_check.h"

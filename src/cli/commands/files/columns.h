/* A file's attributes as ls and the browser show them. */
#pragma once

#include "ccsync/base/text.h"
#include "ccsync/tree/listing.h"

/* "drwxr-s---". */
struct short_text columns_mode(const struct stamp *stamp);
/* "2026-06-01 14:05", in this machine's time zone. */
struct short_text columns_time(const struct stamp *stamp);

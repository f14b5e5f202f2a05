/* Earlier names, until their callers have moved. */
#pragma once

#include "ccsync/jobs/logs/names.h"
#include "ccsync/jobs/refresh.h"

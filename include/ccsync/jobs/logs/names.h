/* Earlier names, until their callers have moved. */
#pragma once

#include "ccsync/jobs/logs/copy_names.h"
#include "ccsync/jobs/logs/find.h"
#include "ccsync/jobs/logs/overwritten.h"
#include "ccsync/jobs/logs/paths.h"

#define logs_has_stream log_paths_has_stream
#define logs_are_due log_paths_task_has_logs
#define logs_values log_paths_values
#define logs_path log_paths_expand
#define logs_anchor log_paths_absolute
#define logs_safe_name copy_names_safe
#define logs_expect log_find_by_patterns
#define logs_match_name log_find_matches_name
#define discover_patterns log_find_guess_patterns
#define discover_logs log_find_by_search
#define discover_overwritten log_overwritten_check
#define discover_warn_of_reuse log_overwritten_warn_before_submit
#define rivals log_overwritten_cache

#pragma once

#include "ccsync/cli/commands/files/copy_summary.h"
#include "ccsync/files/list.h"
#include "ccsync/files/mkdir.h"
#include "ccsync/files/move.h"
#include "ccsync/files/remove.h"

#define manage_mkdir mkdir_folder
#define manage_move move_paths
#define manage_remove remove_paths
#define move move_options
#define landmarks protected_paths
#define admit check.target
#define fits check.room
#define admit_context check.context
#define copy_report_summary copy_summary

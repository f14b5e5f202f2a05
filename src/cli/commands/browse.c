/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_browse = {.name = "browse", .operands = "", .summary = "", .description = ""};

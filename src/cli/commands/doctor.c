/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_doctor = {.name = "doctor", .operands = "", .summary = "", .description = ""};

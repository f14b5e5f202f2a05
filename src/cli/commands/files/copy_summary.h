/* The line that cp and the browser show after a copy. */
#pragma once

#include "ccsync/files/copy/report.h"

/* "3 files copied, 1 already there, 4.1 MB (0.9 MB sent)". The caller frees it. */
char *copy_summary(const struct copy_report *report);

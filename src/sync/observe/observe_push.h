/* What a push looks at: the project's files, and what earlier pushes sent. */
#pragma once

#include "sync/observe/observe.h"

/* Activates those rows, examines both sides of each, and links the record. */
bool observe_push(struct observation *o, struct error *err);

/* Making a folder, as mkdir does, on any machine. */
#pragma once

#include "ccsync/files/location.h"

bool mkdir_folder(const struct location *folder, bool parents, struct error *err);

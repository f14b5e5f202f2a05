/* The user's settings, with a project's over them. */
#pragma once

#include "ccsync/config/inifile.h"
#include "ccsync/config/project.h"

#define SETTINGS_FILE TREE_STATE "/config"

enum settings_layer { SETTINGS_USER, SETTINGS_PROJECT, SETTINGS_LAYER_COUNT };

/* Every item has been checked, and its `section` is a remote's name, or "" for a general key. */
struct settings {
	struct inifile layers[SETTINGS_LAYER_COUNT];
};

bool settings_parse(struct settings *settings, enum settings_layer layer, const char *origin,
	const char *text, struct error *err);
/* Reads the user's file, and that of the project at `root` unless it is NULL. */
bool settings_load(struct settings *settings, const char *root, struct error *err);
void settings_free(struct settings *settings);

/* In one layer; NULL if it is not set. Names of remotes match in any case. */
const struct inifile_item *settings_find(const struct settings *settings, enum settings_layer layer,
	const char *remote, const char *key);
/* Adds the names of the project's remotes, the default first. */
void settings_remotes(const struct settings *settings, struct strlist *names);

/* All that the settings say of this remote. `ssh.host` stays NULL if they give it none. */
void settings_destination(
	const struct settings *settings, const char *name, struct destination *destination);

/* Sets one key of a remote in the text of a project's settings, and keeps all else as it is. */
bool settings_edit(struct buf *text, const char *remote, const char *key, const char *value,
	struct error *err);

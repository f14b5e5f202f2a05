/* Where ccsync keeps the user's own files, outside any project. The caller frees each `char *`. */
#pragma once

const char *userdirs_home(void);
/* `name` in $XDG_CONFIG_HOME/ccsync, by default ~/.config/ccsync. Nothing is created. */
char *userdirs_config(const char *name);
/* `name` in $XDG_STATE_HOME/ccsync, by default ~/.local/state/ccsync. Nothing is created. */
char *userdirs_state(const char *name);

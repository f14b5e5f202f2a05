/*
 * Keeps .ccsync/ through `git clean -xfd` and `git stash -a`, which remove ignored files but leave
 * other repositories alone. Neither call can fail: at worst, the project is not protected.
 */
#pragma once

/* Protects what the trusted project at `root` holds now, if it lies in a repository. */
void git_clean_protect(const char *root);
/* If `folder` is a project that git has cleaned, brings back the files that it took. */
void git_clean_recover(const char *folder);

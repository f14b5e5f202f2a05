/* What the fuzz targets share. scripts/fuzz builds them into one program, and runs it. */
#pragma once

#include "ccsync/tree/tree.h"
#include "fixtures.h"

struct target {
	const char *name;
	void (*run)(struct reader input);
	void (*add_seed)(void); /* gives the first inputs to seed_add */
	unsigned quick_runs;    /* what CI has time for */
};

extern const struct target helper_blocks_target, helper_requests_target, helper_replies_target,
	sftp_target, keeper_target, record_target, journal_target, results_target, layout_target,
	history_target, snapshots_target, job_record_target, chunks_target, signature_target,
	slurm_target, pattern_target, script_target, rules_target, settings_target, site_target,
	quota_target, purge_target, ssh_settings_target, words_target;

/* A broken promise counts as a crash. */
#define REQUIRE(condition) ((condition) ? (void)0 : promise_broken(#condition, __FILE__, __LINE__))
_Noreturn void promise_broken(const char *condition, const char *file, int line);

/* Empties the buffer. */
void seed_add(struct buf *seed);
void seed_text(const char *text);
void seed_file(const char *path);

/* An input has parts, with this between them, so that a mutation need not mend any length. */
#define PART_END "\x1e\x1f"

/* Cuts the next part off the input. Past the end, it is empty. */
struct reader input_part(struct reader *input);
/* The same up to its first zero byte, as a string that the caller frees. */
char *input_text(struct reader *input);
/* The next byte, or 0. */
uint8_t input_byte(struct reader *input);

/* A path below the run's own folder, whose parents exist. The caller frees it. */
char *scratch_path(const char *name);
/* Writes `first_line` and the bytes to such a path, and returns it. */
char *scratch_write(const char *name, const char *first_line, struct reader bytes);

enum { TREE_CALL_COUNT = 8 };

/* Makes one of several calls on a tree, and holds the outcome to what tree.h promises. */
void tree_call(struct tree *tree, unsigned number);
/* A tree that touches no disk. It answers every call, and holds its caller to tree.h. */
struct tree *fake_tree_new(void);

/* The linker sends calls of `name` from other files here instead; meson.build lists the names. */
#define IN_PLACE_OF(name) __asm__("__wrap_" #name)
#define THE_REAL(name) __asm__("__real_" #name)

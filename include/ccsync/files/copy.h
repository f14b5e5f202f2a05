/*
 * One-off copies by scp's rules, between any two machines: links are followed, and what is there
 * is replaced. Unlike scp's, a copy is atomic for each file, resumes, and skips equal content.
 */
#pragma once

#include "ccsync/files/location.h"
#include "ccsync/transfer/transfer.h"

struct copy_request {
	const struct location *sources;
	size_t source_count;
	struct location target; /* it may not share a remote with a source */
	bool recursive;
	bool preserve; /* modes and times */
	bool globs;    /* remote sources are patterns */
	uint64_t rate; /* bytes a second on the link; 0: no limit */
	struct meter meter;
	/*
	 * If set, is asked about the target before it is written to, and may refuse. `tree`:
	 * folders are copied. It is called while a stat is under way: see tree_stat_send.
	 */
	bool (*admit)(void *context, const char *path, bool tree, struct error *err);
	/* If set, is told what the plan adds below the target's folder `root`, and may refuse. */
	bool (*fits)(
		void *context, const char *root, uint64_t bytes, uint64_t files, struct error *err);
	void *admit_context; /* for both */
};

/* A path that was not copied. */
struct copy_problem {
	enum error_kind kind; /* ERROR_FAILED, or ERROR_CONFLICT if it was left alone on purpose */
	const char *message, *hint;
};

struct copy_report {
	uint64_t copied, unchanged, failed; /* files */
	uint64_t content_bytes, wire_bytes;
	enum fault full; /* the fault_is_full fault that stopped the writing, if one did */
	struct {
		struct copy_problem *items;
		size_t count, capacity;
	} problems;
	struct arena strings;
};

/* Fills in the report even when paths fail; false means the copy as a whole did. */
bool copy_run(const struct copy_request *request, struct copy_report *report, struct error *err);
void copy_report_add(struct copy_report *report, const struct error *problem);
/* "3 copied, 1 already there, 4.1 MB (0.9 MB sent)". The caller frees it. */
char *copy_report_summary(const struct copy_report *report);
void copy_report_free(struct copy_report *report);

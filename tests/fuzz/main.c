/*
 * libFuzzer's entry points. $CCSYNC_FUZZ names the target, and without it the program lists them.
 * The current folder is the run's own: the seeds are written to its "corpus".
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct target *const targets[] = {&helper_blocks_target, &helper_requests_target,
	&helper_replies_target, &sftp_target, &keeper_target, &record_target, &journal_target,
	&results_target, &layout_target, &history_target, &snapshots_target, &job_record_target,
	&chunks_target, &signature_target, &slurm_target, &pattern_target, &script_target,
	&rules_target, &settings_target, &site_target, &quota_target, &purge_target,
	&ssh_settings_target, &words_target};

static const struct target *chosen;

void promise_broken(const char *condition, const char *file, int line)
{
	(void)fprintf(stderr, "%s:%d: a promise is broken: %s\n", file, line, condition);
	abort();
}

void seed_add(struct buf *seed)
{
	char *name = path_join("corpus", hash_hex(hash_of(seed->data, seed->len)).text);

	free(scratch_write(name, "", reader_of(seed)));
	free(name);
	buf_free(seed);
}

void seed_text(const char *text)
{
	struct buf seed = {0};

	buf_add_text(&seed, text);
	seed_add(&seed);
}

void seed_file(const char *path)
{
	struct buf seed = {0};
	struct error err;

	REQUIRE(file_read(&seed, path, SIZE_MAX / 2, NULL, &err));
	seed_add(&seed);
}

static void check_event(void *context, const struct log_event *event)
{
	(void)context;
	REQUIRE(strpbrk(event->line, "\033\r") == NULL);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = getenv("CCSYNC_FUZZ");

	(void)argc;
	(void)argv;
	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		if (name == NULL)
			printf("%s %u\n", targets[i]->name, targets[i]->quick_runs);
		else if (strcmp(name, targets[i]->name) == 0)
			chosen = targets[i];
	}
	if (chosen == NULL)
		exit(name != NULL);
	(void)log_listen((struct log_listener){.receive = check_event});
	chosen->add_seed();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	chosen->run((struct reader){data, size});
	return 0;
}

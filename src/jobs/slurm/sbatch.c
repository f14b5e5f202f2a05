/* sbatch's command line, read as getopt_long does: with bundles and abbreviations. */
#include "ccsync/jobs/slurm/sbatch.h"

#include <string.h>
#include <strings.h>

#include "ccsync/base/alloc.h"
#include "ccsync/base/text.h"

/* Listing these, which are few and seldom added to, lets any newer option pass with its value. */
static const char *const long_flags[] = {"consolidate-segments", "contiguous", "exclusive",
	"external", "get-user-env", "help", "hold", "ignore-pbs", "nice", "no-kill", "no-requeue",
	"oom-kill-step", "overcommit", "oversubscribe", "parsable", "propagate", "quiet", "reboot",
	"requeue", "resv-ports", "spread-job", "spread-segments", "stepmgr", "test-only", "usage",
	"use-min-nodes", "verbose", "version", "wait"};
static const char short_flags[] = "hHOQsvVW";

struct known {
	const char *name;
	size_t shortest; /* abbreviation that is no other option's */
	char letter;
	const char **value;
	bool *flag;
};

/* Skips the flags of a bundle such as -Hvo. */
static const char *valued_letter(const char *option)
{
	return option + 1 + strspn(option + 1, short_flags);
}

bool sbatch_takes_value(const char *option)
{
	if (option[0] != '-')
		return false;
	if (option[1] != '-') {
		const char *letter = valued_letter(option);

		return letter[0] != '\0' && letter[0] != 'k' && letter[1] == '\0';
	}
	for (size_t i = 0; i < COUNT_OF(long_flags); i++)
		if (text_starts_with(long_flags[i], option + 2))
			return false;
	return strchr(option, '=') == NULL;
}

static void match_long(const struct known *known, const char *name, const char *next)
{
	const size_t len = strcspn(name, "=");

	if (len < known->shortest || strncmp(known->name, name, len) != 0)
		return;
	if (known->flag != NULL)
		*known->flag = true;
	else
		*known->value = name[len] == '=' ? name + len + 1 : next;
}

static void match_short(const struct known *known, const char *bundle, const char *next)
{
	const char *letter = valued_letter(bundle);

	if (known->letter == '\0')
		return;
	if (known->flag != NULL && memchr(bundle, known->letter, (size_t)(letter - bundle)) != NULL)
		*known->flag = true;
	else if (known->value != NULL && *letter == known->letter)
		*known->value = letter[1] != '\0' ? letter + 1 : next;
}

static void read_option(struct sbatch_options *o, const char *option, const char *next)
{
	const struct known known[] = {
		{"output", 2, 'o', &o->output, NULL},
		{"error", 2, 'e', &o->error, NULL},
		{"job-name", 1, 'J', &o->name, NULL},
		{"chdir", 2, 'D', &o->chdir, NULL},
		{"array", 3, 'a', &o->array, NULL},
		{"comment", 3, 0, &o->comment, NULL},
		{"wrap", 2, 0, &o->wrap, NULL},
		{"open-mode", 2, 0, &o->open_mode, NULL},
		{"clusters", 7, 'M', &o->clusters, NULL},
		{"hold", 2, 'H', NULL, &o->hold},
		{"wait", 4, 'W', NULL, &o->wait},
		{"test-only", 2, 0, NULL, &o->submits_nothing},
		{"version", 4, 'V', NULL, &o->submits_nothing},
		{"usage", 3, 'h', NULL, &o->submits_nothing},
	};

	for (size_t i = 0; i < COUNT_OF(known); i++) {
		if (option[1] == '-')
			match_long(&known[i], option + 2, next);
		else
			match_short(&known[i], option, next);
	}
}

static bool starts_component(const char *word)
{
	return strcmp(word, ":") == 0 || strcasecmp(word, "hetjob") == 0;
}

size_t sbatch_parse(struct sbatch_options *options, const struct strlist *words, size_t first)
{
	struct sbatch_options later = {0};
	size_t at = first;

	for (; at < words->count; at++) {
		const char *word = words->items[at];

		if (starts_component(word)) {
			options = &later;
			continue;
		}
		if (strcmp(word, "--") == 0)
			return at + 1;
		if (word[0] != '-' || word[1] == '\0')
			break;
		read_option(options, word, sbatch_takes_value(word) ? words->items[++at] : NULL);
	}
	return MIN_OF(at, words->count);
}

static const char *stream_path(const char *given)
{
	return strcasecmp(given, "none") == 0 ? "/dev/null" : given;
}

void sbatch_streams(
	const struct sbatch_options *options, bool array, const char **out, const char **err)
{
	*out = array ? "slurm-%A_%a.out" : "slurm-%j.out";
	*err = "";
	if (options->output != NULL && options->output[0] != '\0')
		*out = stream_path(options->output);
	if (options->error != NULL && strcmp(stream_path(options->error), *out) != 0)
		*err = stream_path(options->error);
}

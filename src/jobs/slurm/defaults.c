/* The command line beats a script's directives, so a default that one of them sets is left out. */
#include "jobs/slurm/defaults.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/jobs/slurm/batch_script.h"
#include "ccsync/jobs/slurm/sbatch.h"

/* Each is the letter, and then the long name. */
static const char *const letters[] = {"Aaccount", "aarray", "Bextra-node-info", "bbegin",
	"Cconstraint", "ccpus-per-task", "Dchdir", "ddependency", "eerror", "Fnodefile", "Ggpus",
	"Hhold", "iinput", "Jjob-name", "kno-kill", "Llicenses", "Mclusters", "mdistribution",
	"Nnodes", "nntasks", "Oovercommit", "ooutput", "ppartition", "qqos", "Score-spec",
	"soversubscribe", "ttime", "wnodelist", "xexclude"};

/* Each asks for the same thing as the first of its row, and sbatch may refuse the two together. */
static const char *const rivals[][2] = {{"mem", "mem-per-cpu"}, {"mem", "mem-per-gpu"},
	{"cpus-per-task", "cpus-per-gpu"}, {"gres", "gpus"}, {"gres", "gpus-per-node"},
	{"gres", "gpus-per-task"}, {"requeue", "no-requeue"}, {"exclusive", "oversubscribe"}};

/* These are whole names, though longer ones start with them. */
static const char *const whole_names[] = {"time", "ntasks", "mem", "gres", "export", "wait", "bb"};

/* The long name of what the option sets, perhaps cut short. The caller frees it. */
static char *subject_of(const char *option)
{
	char *name = xstrndup(option + 2, option[1] == '-' ? strcspn(option + 2, "=") : 0);
	const char *subject = name;

	for (size_t i = 0; i < COUNT_OF(letters); i++)
		if (letters[i][0] == option[1])
			subject = letters[i] + 1;
	for (size_t i = 0; i < COUNT_OF(rivals); i++)
		if (strcmp(rivals[i][1], subject) == 0)
			subject = rivals[i][0];

	char *copy = xstrdup(subject);
	free(name);
	return copy;
}

static bool abbreviates(const char *start, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(whole_names); i++)
		if (strcmp(start, whole_names[i]) == 0)
			return strcmp(start, name) == 0;
	return start[0] != '\0' && text_starts_with(name, start);
}

static bool is_option(const char *word)
{
	return word[0] == '-' && word[1] != '\0' && strcmp(word, "--") != 0;
}

static bool is_given(const char *option, const struct strlist *given)
{
	char *subject = subject_of(option);
	bool found = false;

	for (size_t i = 0; !found && i < given->count;
		i += 1 + sbatch_takes_value(given->items[i])) {
		char *other =
			is_option(given->items[i]) ? subject_of(given->items[i]) : xstrdup("");

		found = abbreviates(other, subject) || abbreviates(subject, other);
		free(other);
	}
	free(subject);
	return found;
}

bool defaults_read(struct strlist *defaults, const char *setting, struct error *err)
{
	strlist_free(defaults);
	batch_script_split(defaults, setting != NULL ? setting : "");
	for (size_t i = 0; i < defaults->count; i++) {
		const char *word = defaults->items[i];

		if (!is_option(word) || (sbatch_takes_value(word) && ++i == defaults->count))
			return error_set(err, ERROR_USAGE,
				"write it like `sbatch = --account=def-prof --time=1:00:00`",
				"the setting `sbatch` has %s, which %s", word,
				is_option(word) ? "needs a value" : "is no option");
	}
	return true;
}

void defaults_drop_given(struct strlist *defaults, const struct strlist *given)
{
	struct strlist kept = {0};

	for (size_t i = 0; i < defaults->count;) {
		const size_t end =
			MIN_OF(i + 1 + sbatch_takes_value(defaults->items[i]), defaults->count);
		const bool dropped = is_given(defaults->items[i], given);

		for (; i < end; i++)
			if (!dropped)
				strlist_add(&kept, defaults->items[i]);
	}
	strlist_free(defaults);
	*defaults = kept;
}

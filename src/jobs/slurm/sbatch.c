/* sbatch's command line, read as getopt_long does: with bundles and abbreviations. */
#include "ccsync/jobs/slurm/sbatch.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/path.h"
#include "ccsync/jobs/slurm/log_pattern.h"
#include "jobs/shell/lexer.h"

/* Listing these, which are few and seldom added to, lets any newer option pass with its value. */
static const char *const long_flags[] = {"consolidate-segments", "contiguous", "exclusive",
	"external", "get-user-env", "help", "hold", "ignore-pbs", "nice", "no-kill", "no-requeue",
	"oom-kill-step", "overcommit", "oversubscribe", "parsable", "propagate", "quiet", "reboot",
	"requeue", "resv-ports", "spread-job", "spread-segments", "stepmgr", "test-only", "usage",
	"use-min-nodes", "verbose", "version", "wait"};
static const char short_flags[] = "hHOQsvVW";

struct known_option {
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

static void match_long(const struct known_option *known, const char *name, const char *next)
{
	const size_t len = strcspn(name, "=");

	if (len < known->shortest || strncmp(known->name, name, len) != 0)
		return;
	if (known->flag != NULL)
		*known->flag = true;
	else
		*known->value = name[len] == '=' ? name + len + 1 : next;
}

static void match_short(const struct known_option *known, const char *bundle, const char *next)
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
	const struct known_option known[] = {
		{.name = "output", .shortest = 2, .letter = 'o', .value = &o->output},
		{.name = "error", .shortest = 2, .letter = 'e', .value = &o->error},
		{.name = "job-name", .shortest = 1, .letter = 'J', .value = &o->name},
		{.name = "chdir", .shortest = 2, .letter = 'D', .value = &o->chdir},
		{.name = "array", .shortest = 3, .letter = 'a', .value = &o->array},
		{.name = "comment", .shortest = 3, .value = &o->comment},
		{.name = "wrap", .shortest = 2, .value = &o->wrap},
		{.name = "open-mode", .shortest = 2, .value = &o->open_mode},
		{.name = "clusters", .shortest = 7, .letter = 'M', .value = &o->clusters},
		{.name = "input", .shortest = 2, .letter = 'i', .value = &o->input},
		{.name = "dependency", .shortest = 3, .letter = 'd', .value = &o->dependency},
		{.name = "export", .shortest = 6, .value = &o->exported},
		{.name = "hold", .shortest = 2, .letter = 'H', .flag = &o->hold},
		{.name = "wait", .shortest = 4, .letter = 'W', .flag = &o->wait},
		{.name = "test-only", .shortest = 2, .flag = &o->submits_nothing},
		{.name = "version", .shortest = 4, .letter = 'V', .flag = &o->submits_nothing},
		{.name = "usage", .shortest = 3, .letter = 'h', .flag = &o->submits_nothing},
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
	*out = pattern_default(array);
	*err = "";
	if (options->output != NULL && options->output[0] != '\0')
		*out = stream_path(options->output);
	if (options->error != NULL && strcmp(stream_path(options->error), *out) != 0)
		*err = stream_path(options->error);
}

const char *sbatch_job_name(const struct sbatch_options *options, const char *script)
{
	if (options->name != NULL)
		return options->name;
	return script != NULL ? path_name(script) : "wrap";
}

const char *sbatch_input(const struct sbatch_options *options)
{
	const char *input = options->input;

	return input != NULL && strpbrk(input, "%\\") == NULL ? stream_path(input) : NULL;
}

/* Quotes keep a value's commas from ending it. */
void sbatch_exported_names(const struct sbatch_options *options, struct strlist *names)
{
	for (const char *item = options->exported; item != NULL && *item != '\0';) {
		size_t len = 0;

		for (char quote = '\0'; item[len] != '\0' && (quote != '\0' || item[len] != ',');
			len++)
			if (item[len] == quote)
				quote = '\0';
			else if (quote == '\0' && (item[len] == '"' || item[len] == '\''))
				quote = item[len];

		char *name = xstrndup(item, len);
		if (len > 0 && lexer_name_len(name) == len && name[0] > '9' &&
			strcasecmp(name, "ALL") != 0 && strcasecmp(name, "NONE") != 0 &&
			strcasecmp(name, "NIL") != 0)
			strlist_add(names, name);
		free(name);
		item += len + (item[len] == ',');
	}
}

/* A list without ALL starts from the same environment as NONE does. NIL has no such list. */
char *sbatch_export_with(
	const struct sbatch_options *options, const struct strlist *variables, bool inherited)
{
	const char *given = options->exported != NULL ? options->exported : "ALL";
	const bool all = strcspn(given, ",") == 3 && strncasecmp(given, "ALL", 3) == 0;

	if (variables->count == 0 || (all && inherited) || strcasecmp(given, "NIL") == 0)
		return NULL;

	char *values = strlist_join(variables, ",");
	char *list = strcasecmp(given, "NONE") == 0 ? xstrdup(values)
						    : xasprintf("%s,%s", given, values);
	free(values);
	return list;
}

bool sbatch_appends(const struct sbatch_options *options)
{
	return options->open_mode != NULL && strncasecmp(options->open_mode, "a", 1) == 0;
}

/* Such a folder would be made under that very name, and `rm -r ~` is how people remove it. */
static bool refuse_shell_syntax(const char *option, const char *path, size_t len, struct error *err)
{
	if (path == NULL || len == 0 || (path[0] != '~' && memchr(path, '$', len) == NULL))
		return true;
	return error_set(err, ERROR_FAILED,
		"write the folder out in full; %u stands for the user's name in a log's path",
		"%s=%s would fail: Slurm expands neither ~ nor variables", option, path);
}

bool sbatch_check_folders(const struct sbatch_options *options, struct error *err)
{
	const char *out = options->output != NULL ? options->output : "";
	const char *error = options->error != NULL ? options->error : "";
	const char *work = options->chdir != NULL ? options->chdir : "";

	return refuse_shell_syntax("--output", out, path_parent_len(out), err) &&
		refuse_shell_syntax("--error", error, path_parent_len(error), err) &&
		refuse_shell_syntax("--chdir", work, strlen(work), err);
}

static bool is_left_out(const char *option)
{
	return strcmp(option, "--") == 0 || strcmp(option, "-Q") == 0 ||
		strcmp(option, "--quiet") == 0;
}

bool sbatch_copy_options(struct strlist *options, const struct strlist *words, size_t count)
{
	bool wait = false;

	for (size_t i = 0; i < count; i++) {
		const char *word = words->items[i];

		if (strcmp(word, "-W") == 0)
			wait = true;
		else if (!is_left_out(word))
			strlist_add(options, word);
		if (sbatch_takes_value(word) && strcmp(word, "--") != 0 && i + 1 < count)
			strlist_add(options, words->items[++i]);
	}
	return wait;
}

void sbatch_words(struct strlist *argv, const struct sbatch_command *command)
{
	strlist_add(argv, "sbatch");
	if (command->comment != NULL)
		strlist_take(argv, xasprintf("--comment=%s", command->comment));
	strlist_add(argv, "--parsable");
	if (command->hold)
		strlist_add(argv, "--hold");
	if (command->defaults != NULL)
		strlist_add_all(argv, command->defaults);
	strlist_add_all(argv, command->options);
	if (command->array != NULL)
		strlist_take(argv, xasprintf("--array=%s", command->array));
	if (command->exported != NULL)
		strlist_take(argv, xasprintf("--export=%s", command->exported));
	if (command->chdir != NULL)
		strlist_take(argv, xasprintf("--chdir=%s", command->chdir));
	if (command->script != NULL) {
		strlist_add(argv, command->script);
		strlist_add_all(argv, command->arguments);
	}
}

/* "123" or "123;cluster". A site's own sbatch may drop --parsable. */
bool sbatch_read_id(const char *line, uint32_t *number, char **cluster)
{
	static const char sentence[] = SBATCH_SUBMITTED, sequel[] = " on cluster ";
	const char *start = line + (text_starts_with(line, sentence) ? strlen(sentence) : 0);
	const char *end = start + strspn(start, "0123456789");
	const char *name = *end == ';'          ? end + 1
		: text_starts_with(end, sequel) ? end + strlen(sequel)
						: end;
	char *digits = xstrndup(start, (size_t)(end - start));
	struct job_id id = {0};
	const bool ok = (name != end || *end == '\0') && job_id_parse(digits, &id);

	*number = id.number;
	*cluster = ok ? xstrdup(name) : NULL;
	free(digits);
	return ok;
}

/* "slurm 22.05.8", or "slurm-wlm 22.05.8". 23.02 was the first release of its year. */
bool sbatch_makes_no_folders(const char *version)
{
	const char *name = strstr(version, "slurm");
	const unsigned long year =
		name != NULL ? strtoul(name + strcspn(name, "0123456789"), NULL, 10) : 0;

	return year > 0 && year < 23;
}

enum sbatch_failure sbatch_failure(struct process_result *result)
{
	const char *words = buf_string(&result->errors);
	/* 255 is how sbatch refuses an option. */
	const bool killed = result->status > 128 && result->status != 255;

	if (result->status == 0 || killed || strstr(words, "timed out") != NULL ||
		strstr(words, "Zero Bytes") != NULL || strstr(words, "Connection reset") != NULL ||
		strstr(words, "receive failure") != NULL)
		return SBATCH_UNDECIDED;
	if (result->status == 127)
		return SBATCH_NOT_FOUND;
	return strstr(words, "Unable to contact") != NULL ? SBATCH_NO_CONTROLLER : SBATCH_REFUSED;
}

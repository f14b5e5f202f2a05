/* Joins the words that a job's record holds. */
#include "ccsync/jobs/history/command_line.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/jobs/slurm/sbatch.h"
#include "jobs/slurm/submit_line.h"

/* As people write it: --time=5 and lr='a b'. */
static void add_word(struct buf *line, const char *word)
{
	const char *equals = strchr(word, '=');

	if (line->len > 0)
		buf_u8(line, ' ');
	if (equals != NULL && equals > word && equals[1] != '\0') {
		char *name = xstrndup(word, (size_t)(equals - word));

		text_quote_into(line, name);
		buf_u8(line, '=');
		word = equals + 1;
		free(name);
	}
	text_quote_into(line, word);
}

static void add_words(struct buf *line, const struct strlist *words)
{
	for (size_t i = 0; i < words->count; i++)
		add_word(line, words->items[i]);
}

char *command_line_join(const char *start, const struct job_words *words)
{
	struct buf line = {0};

	buf_add_text(&line, start);
	add_words(&line, &words->own);
	add_words(&line, &words->options);
	if (words->script != NULL || words->arguments.count > 0)
		add_word(&line, words->script != NULL ? words->script : "--");
	add_words(&line, &words->arguments);
	return buf_detach(&line);
}

char *command_line_of(const struct job *job)
{
	if (job->parts.words.folder == NULL)
		return job->submit_line[0] != '\0' ? xstrdup(job->submit_line) : NULL;
	return command_line_join("ccsync submit", &job->parts.words);
}

/* Slurm keeps the words without their quotes. */
static char *arguments_from_slurm(const struct job *job)
{
	char *script = submit_line_script(job->submit_line);
	char *word = xasprintf(" %s ", script != NULL ? script : "");
	const char *at = script != NULL ? strstr(job->submit_line, word) : NULL;
	char *arguments = xstrdup(at != NULL ? at + strlen(word) : "");

	free(word);
	free(script);
	return arguments;
}

char *command_line_arguments(const struct job *job)
{
	const struct job_words *words = &job->parts.words;
	struct sbatch_options options = {0};
	struct buf line = {0};

	if (words->folder == NULL)
		return arguments_from_slurm(job);
	(void)sbatch_parse(&options, &words->options, 0);
	if (options.wrap != NULL)
		buf_add_text(&line, options.wrap);
	add_words(&line, &words->arguments);
	for (size_t i = 0, axes = 0; i + 1 < words->own.count; i++) {
		if (strcmp(words->own.items[i], "--each") == 0) {
			add_word(&line, axes++ == 0 ? "for" : "and");
			add_word(&line, words->own.items[++i]);
		}
	}
	return buf_detach(&line);
}

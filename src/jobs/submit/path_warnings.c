/* Sets the paths that a script names against the laptop and the cluster. */
#include "ccsync/jobs/submit/path_warnings.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/userdirs.h"

/* How many of the project's top files are looked for in a folder that may be a copy of it. */
enum { LANDMARKS_MAX = 16, PLACES_MAX = 8 };

/* The rest of a path that starts at the home folder, or NULL. */
static const char *below_home(const char *path)
{
	const char *rest = path_below(path, "~");

	return rest != NULL ? rest : path_below(path, "$HOME");
}

/* Where the job will look for it, or NULL if that cannot be told. */
static char *on_cluster(const struct job_inquiry *inquiry, const char *word)
{
	const char *rest = below_home(word);
	struct buf path = {0};

	for (const char *c = rest != NULL ? rest : word; *c != '\0'; c++) {
		if (text_starts_with(c, "$USER") && (c[5] == '/' || c[5] == '\0')) {
			buf_add_text(&path, remote_user(inquiry->cluster->remote));
			c += strlen("USER");
		} else {
			buf_u8(&path, (uint8_t)*c);
		}
	}

	char *whole = script_path_is_plain(buf_string(&path))
		? path_from(rest != NULL ? "" : inquiry->submission->work, buf_string(&path))
		: NULL;
	buf_free(&path);
	return whole;
}

/* NULL for a relative path that is not the project's. */
static char *on_laptop(const struct job_inquiry *inquiry, const char *word)
{
	const struct project *project = inquiry->cluster->project;
	const char *chdir =
		inquiry->submission->asked.chdir != NULL ? inquiry->submission->asked.chdir : "";

	if (below_home(word) != NULL)
		return path_join(userdirs_home(), below_home(word));
	if (word[0] == '/')
		return xstrdup(word);

	/* An absolute --chdir is taken for the destination, until the probe tells. */
	char *joined = chdir[0] == '/'
		? path_join(project->root, word)
		: xasprintf("%s/%s/%s/%s", project->root, project->here, chdir, word);
	char *path = path_tidy(joined);

	free(joined);
	if (path_below(path, project->root) != NULL)
		return path;
	free(path);
	return NULL;
}

static void warn_of_line_ends(const char *word, const char *path)
{
	struct buf text = {0};
	struct error ignored;

	if (text_ends_with(path, ".sh") &&
		file_read(&text, path, SCRIPT_BYTES_MAX, NULL, &ignored) &&
		strstr(buf_string(&text), "\r\n") != NULL)
		log_warning("%s, which the job uses, has Windows line ends (CRLF); `dos2unix` "
			    "mends that",
			word);
	buf_free(&text);
}

static void consider(struct job_inquiry *inquiry, const char *word, struct strlist *paths)
{
	char *remote = on_cluster(inquiry, word);
	char *local = remote != NULL ? on_laptop(inquiry, word) : NULL;
	struct stat st;

	if (local != NULL && word[0] != '\0' && !strlist_has(&inquiry->words, word) &&
		stat(local, &st) == 0 && (S_ISREG(st.st_mode) || S_ISDIR(st.st_mode))) {
		strlist_add(&inquiry->words, word);
		strlist_add(paths, remote);
		warn_of_line_ends(word, local);
	}
	free(local);
	free(remote);
}

static void consider_all(
	struct job_inquiry *inquiry, const struct strlist *words, struct strlist *paths)
{
	for (size_t i = 0; i < words->count; i++) {
		const char *equals = strchr(words->items[i], '=');

		consider(inquiry, equals != NULL ? equals + 1 : words->items[i], paths);
	}
}

static void warn_of_laptop_path(const struct job_inquiry *inquiry, const char *word, bool exists)
{
	const struct submission *s = inquiry->submission;
	const char *remote = remote_label(inquiry->cluster->remote), *chdir = s->asked.chdir;

	if (path_below(word, inquiry->cluster->project->root) != NULL &&
		path_below(word, s->top) == NULL)
		log_warning("the job uses %s, which is this laptop's path; a relative one works on "
			    "both sides",
			word);
	else if (!exists && (word[0] == '/' || below_home(word) != NULL))
		log_warning("the job uses %s, which is on this laptop but not on %s", word, remote);
	else if (!exists && (chdir == NULL || chdir[0] != '/' || strcmp(s->work, s->top) == 0))
		log_warning("the job uses %s, which is on this laptop but not on %s; if it is "
			    "ignored, `ccsync push %s` sends it",
			word, remote, word);
}

static void find_landmarks(struct job_inquiry *inquiry)
{
	const struct strlist *script = &inquiry->submission->named;
	DIR *root = opendir(inquiry->cluster->project->root);
	struct stat st;

	if (script->count > 0)
		strlist_add(&inquiry->landmarks, script->items[0]);
	for (const struct dirent *entry; root != NULL && inquiry->landmarks.count < LANDMARKS_MAX &&
		(entry = readdir(root)) != NULL;)
		if (entry->d_name[0] != '.' && strcmp(entry->d_name, "slurm-logs") != 0 &&
			!strlist_has(&inquiry->landmarks, entry->d_name) &&
			fstatat(dirfd(root), entry->d_name, &st, 0) == 0)
			strlist_add(&inquiry->landmarks, entry->d_name);
	if (root != NULL)
		(void)closedir(root);
}

/* A folder below the one in which the job starts is no other copy. */
static bool leads_away(const char *path)
{
	return path[0] == '/' || below_home(path) != NULL || strstr(path, "..") != NULL;
}

/* Adds the place, and then each landmark in it. */
static void add_place(struct job_inquiry *inquiry, const char *place, struct strlist *paths)
{
	if (place == NULL || inquiry->place_count == PLACES_MAX)
		return;
	inquiry->place_count++;
	strlist_add(paths, place);
	for (size_t i = 0; i < inquiry->landmarks.count; i++)
		strlist_take(paths, path_join(place, inquiry->landmarks.items[i]));
}

void job_inquiry_begin(struct job_inquiry *inquiry, const struct submission *submission,
	const struct cluster *cluster, struct strlist *paths)
{
	const struct strlist *visits = &submission->text.paths.visits;

	*inquiry = (struct job_inquiry){
		.submission = submission, .cluster = cluster, .first = paths->count};
	consider_all(inquiry, &submission->text.paths.mentions, paths);
	consider_all(inquiry, visits, paths);
	consider_all(inquiry, &submission->arguments, paths);
	find_landmarks(inquiry);
	if (submission->asked.chdir != NULL && leads_away(submission->asked.chdir))
		add_place(inquiry, submission->work, paths);
	for (size_t i = 0; i < visits->count; i++) {
		char *place =
			leads_away(visits->items[i]) ? on_cluster(inquiry, visits->items[i]) : NULL;

		add_place(inquiry, place, paths);
		free(place);
	}
}

/* A copy has the project's name and some of its files, or else most of them. */
static bool looks_like_copy(const struct job_inquiry *inquiry, const struct probe *place)
{
	const bool namesake =
		strcmp(path_name(place->resolved), path_name(inquiry->cluster->project->root)) == 0;
	size_t found = 0;

	for (size_t i = 1; i <= inquiry->landmarks.count; i++)
		found += place[i].exists;
	return found > 0 && (namesake || found * 2 >= inquiry->landmarks.count);
}

void job_inquiry_warn(const struct job_inquiry *inquiry, const struct probe *probes)
{
	const char *top = inquiry->submission->top;
	const struct probe *probe = probes + inquiry->first;

	for (size_t i = 0; i < inquiry->words.count; i++, probe++)
		warn_of_laptop_path(inquiry, inquiry->words.items[i], probe->exists);
	for (size_t i = 0; i < inquiry->place_count; i++, probe += 1 + inquiry->landmarks.count)
		if (path_below(probe->resolved, top) == NULL && looks_like_copy(inquiry, probe))
			log_warning("the job changes to %s, which looks like another copy of this "
				    "project; the pushed code is in %s",
				probe->resolved, top);
}

void job_inquiry_free(struct job_inquiry *inquiry)
{
	strlist_free(&inquiry->words);
	strlist_free(&inquiry->landmarks);
}

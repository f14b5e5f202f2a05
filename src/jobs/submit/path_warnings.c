/* Looks for the paths that a script names on the laptop and on the cluster. */
#include "jobs/submit/path_warnings.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/userdirs.h"
#include "ccsync/select/selection.h"
#include "ccsync/tree/local.h"
#include "jobs/submit/folders.h"

/* How many of the project's top files are looked for in a folder that may be a copy of it. */
enum { SAMPLE_FILES_MAX = 16, PLACES_MAX = 8 };

/* The rest of a path that starts at the home folder, or NULL. */
static const char *below_home(const char *path)
{
	const char *rest = path_below(path, "~");

	return rest != NULL ? rest : path_below(path, "$HOME");
}

/* Where the job will look for it, or NULL if that cannot be told. */
static char *on_cluster(const struct path_warnings *warnings, const char *word)
{
	const char *rest = below_home(word);
	char *path = script_paths_with_user(
		rest != NULL ? rest : word, remote_user(warnings->cluster->remote));
	char *whole = script_paths_is_plain(path)
		? path_from(rest != NULL ? "" : warnings->submission->work, path)
		: NULL;

	free(path);
	return whole;
}

/* NULL for a relative path that is not the project's. */
static char *on_laptop(const struct path_warnings *warnings, const char *word)
{
	const struct project *project = warnings->cluster->project;
	const char *chdir =
		warnings->submission->asked.chdir != NULL ? warnings->submission->asked.chdir : "";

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
		file_read(&text, path, BATCH_SCRIPT_BYTES_MAX, NULL, &ignored) &&
		strstr(buf_string(&text), "\r\n") != NULL)
		log_warning("%s, which the job uses, has Windows line ends (CRLF); `dos2unix` "
			    "fixes that",
			word);
	buf_free(&text);
}

static void add_word(struct path_warnings *warnings, const char *word, struct strlist *paths)
{
	char *remote = on_cluster(warnings, word);
	char *local = remote != NULL ? on_laptop(warnings, word) : NULL;
	struct stat st;

	if (local != NULL && word[0] != '\0' && !strlist_has(&warnings->words, word) &&
		stat(local, &st) == 0 && (S_ISREG(st.st_mode) || S_ISDIR(st.st_mode))) {
		strlist_add(&warnings->words, word);
		strlist_add(paths, remote);
		warn_of_line_ends(word, local);
	}
	free(local);
	free(remote);
}

static void add_words(
	struct path_warnings *warnings, const struct strlist *words, struct strlist *paths)
{
	for (size_t i = 0; i < words->count; i++) {
		const char *equals = strchr(words->items[i], '=');

		add_word(warnings, equals != NULL ? equals + 1 : words->items[i], paths);
	}
}

/* Why no push would send this path of the project, or NULL. The caller frees it. */
static char *why_never_sent(const struct project *project, const char *path)
{
	struct tree *tree = local_tree_new(project->root);
	struct strlist named = {0};
	struct selection selection = {0};
	struct error ignored;
	char *why = NULL;

	strlist_add(&named, path_below(path, project->root));
	(void)selection_scan_quietly(&selection, tree, &named, NULL, &ignored);
	for (size_t i = 0; why == NULL && i < selection.left_out.count; i++) {
		const struct selection_left_out *out = &selection.left_out.items[i];

		if (out->final && path_below(named.items[0], out->path) != NULL)
			why = xasprintf("%s is never pushed (%s), so make it on the cluster",
				out->path, out->why);
	}
	selection_free(&selection);
	strlist_free(&named);
	tree_free(tree);
	return why;
}

/* The topmost link on the way from the root to the path, or NULL. The caller frees it. */
static char *first_link(const char *root, const char *path)
{
	char *part = xstrdup(path), *link = NULL;
	struct stat st;

	for (; strlen(part) > strlen(root); (void)path_to_parent(part)) {
		if (lstat(part, &st) == 0 && S_ISLNK(st.st_mode)) {
			free(link);
			link = xstrdup(part);
		}
	}
	free(part);
	return link;
}

static void add_operand(struct buf *command, const struct project *project, const char *path)
{
	const char *below = path_below(path_below(path, project->root), project->here);

	buf_u8(command, ' ');
	text_quote_into(
		command, below != NULL && below[0] != '\0' && below[0] != '-' ? below : path);
}

/* What would put this path of the project on the cluster. The caller frees it. */
static char *next_step(const struct cluster *cluster, const char *path)
{
	const struct project *project = cluster->project;
	char *step = why_never_sent(project, path);
	char *real = realpath(path, NULL), *link = first_link(project->root, path);
	char first = '\0';
	const bool inside = real != NULL && path_below(real, project->root) != NULL &&
		(link == NULL || (readlink(link, &first, 1) == 1 && first != '/'));

	if (step == NULL && !inside)
		step = xasprintf(
			"it leads through a symlink to this laptop's %s, which is not pushed",
			real != NULL ? real : path);
	if (step == NULL && link != NULL)
		step = why_never_sent(project, real);
	if (step == NULL) {
		struct buf command = {0};

		buf_add_text(&command, "`ccsync push");
		if (cluster->destination != project->destinations.items) {
			buf_add_text(&command, " -R ");
			text_quote_into(&command, cluster->destination->name);
		}
		if (link != NULL)
			add_operand(&command, project, link);
		add_operand(&command, project, real);
		buf_add_text(&command, "` sends it");
		step = buf_detach(&command);
	}
	free(link);
	free(real);
	return step;
}

static void warn_of_unsent(const struct path_warnings *warnings, const char *word)
{
	char *path = on_laptop(warnings, word), *step = next_step(warnings->cluster, path);

	log_warning("the job uses %s, which is on this laptop but not on %s; %s", word,
		remote_label(warnings->cluster->remote), step);
	free(step);
	free(path);
}

static void warn_of_laptop_path(const struct path_warnings *warnings, const char *word, bool exists)
{
	const struct submission *s = warnings->submission;
	const char *remote = remote_label(warnings->cluster->remote), *chdir = s->asked.chdir;

	if (path_below(word, warnings->cluster->project->root) != NULL &&
		path_below(word, s->top) == NULL)
		log_warning("the job uses %s, which is this laptop's path; a relative one works on "
			    "both sides",
			word);
	else if (!exists && (word[0] == '/' || below_home(word) != NULL))
		log_warning("the job uses %s, which is on this laptop but not on %s", word, remote);
	else if (!exists && (chdir == NULL || chdir[0] != '/' || strcmp(s->work, s->top) == 0))
		warn_of_unsent(warnings, word);
}

static void choose_sample_files(struct path_warnings *warnings)
{
	const struct strlist *script = &warnings->submission->named;
	DIR *root = opendir(warnings->cluster->project->root);
	struct stat st;

	if (script->count > 0)
		strlist_add(&warnings->sample_files, script->items[0]);
	for (const struct dirent *entry; root != NULL &&
		warnings->sample_files.count < SAMPLE_FILES_MAX && (entry = readdir(root)) != NULL;)
		if (entry->d_name[0] != '.' && strcmp(entry->d_name, "slurm-logs") != 0 &&
			!strlist_has(&warnings->sample_files, entry->d_name) &&
			fstatat(dirfd(root), entry->d_name, &st, 0) == 0)
			strlist_add(&warnings->sample_files, entry->d_name);
	if (root != NULL)
		(void)closedir(root);
}

/* A folder below the one in which the job starts is no other copy. */
static bool may_leave_folder(const char *path)
{
	return path[0] == '/' || below_home(path) != NULL || strstr(path, "..") != NULL;
}

/* Adds the place, and then each sample file in it. */
static void add_place(struct path_warnings *warnings, const char *place, struct strlist *paths)
{
	if (place == NULL || warnings->place_count == PLACES_MAX)
		return;
	warnings->place_count++;
	strlist_add(paths, place);
	for (size_t i = 0; i < warnings->sample_files.count; i++)
		strlist_take(paths, path_join(place, warnings->sample_files.items[i]));
}

static void add_entered(struct path_warnings *warnings, struct strlist *paths)
{
	const struct submission *s = warnings->submission;

	for (size_t i = 0; i < s->text.paths.expected.count; i++) {
		const char *word = s->text.paths.expected.items[i];

		if (script_paths_is_plain(word) && !folders_is_on_the_node(word) &&
			!strlist_has(&warnings->words, word)) {
			strlist_add(&warnings->entered, word);
			strlist_take(paths, path_from(s->work, word));
		}
	}
}

void path_warnings_begin(struct path_warnings *warnings, const struct submission *submission,
	const struct cluster *cluster, struct strlist *paths)
{
	const struct strlist *cd_targets = &submission->text.paths.cd_targets;

	*warnings = (struct path_warnings){
		.submission = submission, .cluster = cluster, .first = paths->count};
	add_words(warnings, &submission->text.paths.mentions, paths);
	add_words(warnings, cd_targets, paths);
	add_words(warnings, &submission->filled, paths);
	add_entered(warnings, paths);
	choose_sample_files(warnings);
	if (submission->asked.chdir != NULL && may_leave_folder(submission->asked.chdir))
		add_place(warnings, submission->work, paths);
	for (size_t i = 0; i < cd_targets->count; i++) {
		char *place = may_leave_folder(cd_targets->items[i])
			? on_cluster(warnings, cd_targets->items[i])
			: NULL;

		add_place(warnings, place, paths);
		free(place);
	}
}

/* A copy has the project's name and some of its files, or else most of them. */
static bool looks_like_copy(const struct path_warnings *warnings, const struct probe *place)
{
	const bool same_name = strcmp(path_name(place->resolved),
				       path_name(warnings->cluster->project->root)) == 0;
	size_t found = 0;

	for (size_t i = 1; i <= warnings->sample_files.count; i++)
		found += place[i].exists;
	return found > 0 && (same_name || found * 2 >= warnings->sample_files.count);
}

void path_warnings_emit(const struct path_warnings *warnings, const struct probe *probes)
{
	const char *top = warnings->submission->top;
	const struct probe *probe = probes + warnings->first;

	for (size_t i = 0; i < warnings->words.count; i++, probe++)
		warn_of_laptop_path(warnings, warnings->words.items[i], probe->exists);
	for (size_t i = 0; i < warnings->entered.count; i++, probe++)
		if (!probe->exists)
			log_warning(
				"the job changes to %s, which the cluster lacks", probe->resolved);
	for (size_t i = 0; i < warnings->place_count;
		i++, probe += 1 + warnings->sample_files.count)
		if (path_below(probe->resolved, top) == NULL && looks_like_copy(warnings, probe))
			log_warning("the job changes to %s, which looks like another copy of this "
				    "project; the pushed code is in %s",
				probe->resolved, top);
}

void path_warnings_free(struct path_warnings *warnings)
{
	strlist_free(&warnings->words);
	strlist_free(&warnings->entered);
	strlist_free(&warnings->sample_files);
}

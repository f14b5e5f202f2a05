/* Warns of paths in a script that mean something on the laptop and nothing, or the wrong thing,
 * there. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/file.h"
#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/userdirs.h"
#include "ccsync/jobs/logs.h"
#include "ccsync/jobs/submission.h"

/* How many of the project's top files are looked for in a folder that may be a copy of it. */
enum { LANDMARKS_MAX = 16, PLACES_MAX = 8 };

struct inquiry {
	const struct submission *submission;
	const struct cluster *cluster;
	const char *home, *top; /* on the cluster; resolved */
	struct strlist words;   /* the paths that exist on the laptop, as written */
	struct listing there;   /* the same on the cluster */
	struct strlist places, landmarks;
	struct listing copies; /* each landmark in each place */
};

/* The rest of a path that starts at the home folder, or NULL. */
static const char *below_home(const char *path)
{
	const char *rest = path_below(path, "~");

	return rest != NULL ? rest : path_below(path, "$HOME");
}

/* Where the job will look for it, or NULL if that cannot be told. */
static char *on_cluster(const struct inquiry *q, const char *word)
{
	const char *rest = below_home(word);
	struct buf path = {0};

	for (const char *c = rest != NULL ? rest : word; *c != '\0'; c++) {
		if (text_starts_with(c, "$USER") && (c[5] == '/' || c[5] == '\0')) {
			buf_add_text(&path, remote_user(q->cluster->remote));
			c += strlen("USER");
		} else {
			buf_u8(&path, (uint8_t)*c);
		}
	}

	char *whole = script_path_is_plain(buf_string(&path))
		? logs_anchor(rest != NULL ? q->home : q->submission->work, buf_string(&path))
		: NULL;
	buf_free(&path);
	return whole;
}

static char *on_laptop(const struct inquiry *q, const char *word, const char *remote)
{
	const char *in_project = path_below(remote, q->top);

	if (below_home(word) != NULL)
		return path_join(userdirs_home(), below_home(word));
	if (word[0] == '/')
		return xstrdup(word);
	return in_project != NULL ? path_join(q->cluster->project->root, in_project) : NULL;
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

static void consider(struct inquiry *q, const char *word)
{
	char *remote = on_cluster(q, word);
	char *local = remote != NULL ? on_laptop(q, word, remote) : NULL;
	struct stat st;

	if (local != NULL && word[0] != '\0' && !strlist_has(&q->words, word) &&
		stat(local, &st) == 0 && (S_ISREG(st.st_mode) || S_ISDIR(st.st_mode))) {
		strlist_add(&q->words, word);
		(void)listing_add_path(&q->there, remote + 1);
		warn_of_line_ends(word, local);
	}
	free(local);
	free(remote);
}

static void consider_all(struct inquiry *q, const struct strlist *words)
{
	for (size_t i = 0; i < words->count; i++) {
		const char *equals = strchr(words->items[i], '=');

		consider(q, equals != NULL ? equals + 1 : words->items[i]);
	}
}

static void warn_of_laptop_paths(const struct inquiry *q)
{
	const char *remote = remote_label(q->cluster->remote);

	for (size_t i = 0; i < q->words.count; i++) {
		const char *word = q->words.items[i];
		const enum entry_type type = q->there.items[i].stamp.type;
		const bool missing = type == ENTRY_ABSENT || type == ENTRY_UNKNOWN;

		if (path_below(word, q->cluster->project->root) != NULL &&
			path_below(word, q->top) == NULL)
			log_warning("the job uses %s, which is this laptop's path; a relative one "
				    "works on both sides",
				word);
		else if (missing && (word[0] == '/' || below_home(word) != NULL))
			log_warning("the job uses %s, which is on this laptop but not on %s", word,
				remote);
		else if (missing)
			log_warning("the job uses %s, which is on this laptop but not on %s; if it "
				    "is ignored, `ccsync push %s` sends it",
				word, remote, word);
	}
}

static void find_landmarks(struct inquiry *q)
{
	const struct strlist *script = &q->submission->named;
	DIR *root = opendir(q->cluster->project->root);
	struct stat st;

	if (script->count > 0)
		strlist_add(&q->landmarks, script->items[0]);
	for (const struct dirent *entry; root != NULL && q->landmarks.count < LANDMARKS_MAX &&
		(entry = readdir(root)) != NULL;)
		if (entry->d_name[0] != '.' && strcmp(entry->d_name, "slurm-logs") != 0 &&
			!strlist_has(&q->landmarks, entry->d_name) &&
			fstatat(dirfd(root), entry->d_name, &st, 0) == 0)
			strlist_add(&q->landmarks, entry->d_name);
	if (root != NULL)
		(void)closedir(root);
}

static void add_place(struct inquiry *q, const char *word)
{
	char *place = on_cluster(q, word);

	if (place != NULL && path_below(place, q->top) == NULL && q->places.count < PLACES_MAX &&
		!strlist_has(&q->places, place)) {
		strlist_add(&q->places, place);
		for (size_t i = 0; i < q->landmarks.count; i++) {
			char *path = logs_anchor(place, q->landmarks.items[i]);

			(void)listing_add_path(&q->copies, path != NULL ? path + 1 : "");
			free(path);
		}
	}
	free(place);
}

/* A copy has the project's name and some of its files, or else most of them. */
static bool looks_like_copy(const struct inquiry *q, size_t place)
{
	const size_t count = q->landmarks.count;
	const bool namesake = strcmp(path_name(q->places.items[place]),
				      path_name(q->cluster->project->root)) == 0;
	size_t found = 0;

	for (size_t i = place * count; i < (place + 1) * count; i++)
		found += q->copies.items[i].stamp.type == ENTRY_FILE ||
			q->copies.items[i].stamp.type == ENTRY_FOLDER;
	return found > 0 && (namesake || found * 2 >= count);
}

static bool warn_of_copies(const struct inquiry *q, struct error *err)
{
	for (size_t i = 0; i < q->places.count; i++) {
		char *resolved = NULL;

		if (looks_like_copy(q, i) &&
			!cluster_resolve(q->cluster, q->places.items[i], &resolved, err))
			return false;
		if (resolved != NULL && path_below(resolved, q->top) == NULL)
			log_warning("the job changes to %s, which looks like another copy of this "
				    "project; the pushed code is in %s",
				q->places.items[i], q->top);
		free(resolved);
	}
	return true;
}

static bool starts_at_home(const struct strlist *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		if (below_home(paths->items[i]) != NULL)
			return true;
	return false;
}

static bool inquire(struct inquiry *q, struct error *err)
{
	const struct submission *s = q->submission;
	const struct script_paths *paths = &s->text.paths;
	struct tree *tree = NULL;

	consider_all(q, &paths->mentions);
	consider_all(q, &paths->visits);
	consider_all(q, &s->arguments);
	find_landmarks(q);
	add_place(q, s->work);
	for (size_t i = 0; i < paths->visits.count; i++)
		add_place(q, paths->visits.items[i]);

	const bool ok = cluster_tree(q->cluster, &tree, err) &&
		tree_stat_send(tree, &q->there, err) && tree_stat_send(tree, &q->copies, err) &&
		tree_stat_wait(tree, &q->there, err) && tree_stat_wait(tree, &q->copies, err);
	tree_free(tree);
	if (ok)
		warn_of_laptop_paths(q);
	return ok && warn_of_copies(q, err);
}

bool submission_check_paths(
	const struct submission *s, const struct cluster *cluster, struct error *err)
{
	const struct script_paths *paths = &s->text.paths;
	struct inquiry q = {.submission = s, .cluster = cluster, .top = s->top};
	const bool needs_home = starts_at_home(&paths->mentions) ||
		starts_at_home(&paths->visits) || starts_at_home(&s->arguments);
	char *home = NULL;
	bool ok = !needs_home || cluster_resolve(cluster, "", &home, err);

	q.home = home != NULL ? home : "";
	ok = ok && inquire(&q, err);
	strlist_free(&q.words);
	strlist_free(&q.places);
	strlist_free(&q.landmarks);
	listing_free(&q.there);
	listing_free(&q.copies);
	free(home);
	return ok;
}

/* Listing folders, many at once. The names that the server lists are untrusted. */
#include "tree/sftp/scan.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "tree/sftp/probe.h"
#include "tree/sftp/stat.h"

/* OpenSSH gives 100 names a page, and a folder's end shows only on the page after its last. */
enum { PAGES_FIRST = 4, PAGES_MAX = 32, FOLDERS_MAX = 128, REPEATS_MAX = 1000 };
enum { NAME_BYTES_MAX = 255 };

/* A folder that was found. It lasts as long as the scan, for the sake of those below it. */
struct folder {
	const struct folder *parent;
	const char *path;
	char *resolved; /* if links are followed, to find loops by */
	struct stamp stamp;
	unsigned depth;
};

struct scanner {
	struct sftp_tree *tree;
	const struct tree_scan *scan;
	tree_scan_visitor *visit;
	void *context;
	struct folder **items;
	size_t count, capacity;
	size_t started, open, reported;
	struct arena paths;
	bool follows;
};

struct lister {
	struct sftp_job job;
	struct scanner *scanner;
	struct folder *folder;
	struct sftp_tree_stat answers;
	struct sftp_answer handle, resolved, pages[PAGES_MAX];
	size_t page_count, repeats;
	int64_t asked_ns;
	struct map seen;
	struct arena names;
};

struct link {
	struct sftp_job job;
	struct scanner *scanner;
	const struct folder *folder;
	char *path;
	struct sftp_tree_stat answers;
	struct sftp_answer text, resolved;
	int64_t asked_ns;
};

static bool is_stopped(const struct scanner *scanner)
{
	return scanner->tree->sftp->broken ||
		(scanner->scan->limit != 0 && scanner->reported >= scanner->scan->limit);
}

static void report(struct scanner *scanner, const struct listing_entry *entry)
{
	if (is_stopped(scanner))
		return;
	scanner->reported++;
	scanner->visit(scanner->context, entry);
}

static void report_fault(struct scanner *scanner, const struct folder *folder, enum fault fault)
{
	if (fault != FAULT_NONE && fault != FAULT_MISSING && fault != FAULT_NOT_FOLDER)
		report(scanner,
			&(struct listing_entry){
				.path = folder->path, .stamp = folder->stamp, .fault = fault});
}

static struct folder *add_folder(struct scanner *scanner, const char *path)
{
	struct folder *folder = xcalloc(1, sizeof(*folder));

	folder->path = arena_copy(&scanner->paths, path, strlen(path));
	folder->stamp = (struct stamp){.type = STAMP_FOLDER, .coarse = true};
	*ARRAY_PUSH(scanner) = folder;
	return folder;
}

static bool closes_a_loop(const struct folder *above, const char *resolved)
{
	for (; above != NULL; above = above->parent)
		if (strcmp(above->resolved, resolved) == 0)
			return true;
	return false;
}

static bool is_wanted(const struct scanner *scanner, const char *path)
{
	const char *glob = scanner->scan->name_glob;

	return glob == NULL || fnmatch(glob, path_name(path), 0) == 0;
}

/* `leads_to` is NULL unless the entry is a link that was followed. */
static void take_entry(struct scanner *scanner, const struct folder *parent,
	struct listing_entry *entry, const char *leads_to)
{
	const unsigned depth = scanner->scan->depth;
	const bool enters =
		entry->stamp.type == STAMP_FOLDER && (depth == 0 || parent->depth + 1 < depth);
	char *resolved = NULL;

	if (filter_judge(scanner->scan->filter, entry->path, entry->stamp.type == STAMP_FOLDER) ==
		FILTER_OUT)
		return;
	if (enters && scanner->follows) {
		resolved = path_from(
			parent->resolved, leads_to != NULL ? leads_to : path_name(entry->path));
		if (closes_a_loop(parent, resolved))
			entry->fault = FAULT_LOOP;
	}
	if (entry->stamp.type != STAMP_ABSENT &&
		(entry->fault != FAULT_NONE || is_wanted(scanner, entry->path)))
		report(scanner, entry);
	if (!enters || entry->fault != FAULT_NONE) {
		free(resolved);
		return;
	}

	struct folder *folder = add_folder(scanner, entry->path);
	*folder = (struct folder){.parent = parent,
		.path = folder->path,
		.resolved = resolved,
		.stamp = entry->stamp,
		.depth = parent->depth + 1};
}

static void take_link(struct sftp_job *job)
{
	struct link *link = (struct link *)job;
	const struct sftp_answer *answer = sftp_tree_stat_result(&link->answers);
	struct listing_entry entry = {.path = link->path};

	sftp_stat_fill_entry(link->scanner->tree, &entry, answer, link->asked_ns);
	entry.followed = answer == &link->answers.behind;
	if (entry.stamp.type == STAMP_LINK)
		sftp_stat_fill_link(&entry, &link->text);
	if (entry.followed)
		entry.fault = sftp_fault(link->resolved.status);
	take_entry(link->scanner, link->folder, &entry,
		entry.followed ? buf_string(&link->resolved.bytes) : NULL);
	buf_free(&link->text.bytes);
	buf_free(&link->resolved.bytes);
	free(link->path);
	free(link);
}

static void examine_link(struct lister *lister, const char *path, const struct sftp_answer *own)
{
	struct sftp_tree *tree = lister->scanner->tree;
	const bool follow = tree_follows(&tree->tree, path);

	if (!follow && !is_wanted(lister->scanner, path))
		return;

	struct link *link = xcalloc(1, sizeof(*link));
	*link = (struct link){.job.step = take_link,
		.scanner = lister->scanner,
		.folder = lister->folder,
		.path = xstrdup(path),
		.answers = {.own = *own, .behind.status = SFTP_MISSING},
		.asked_ns = lister->asked_ns};
	sftp_tree_request(tree, &link->job, &link->text, SFTP_READLINK, path);
	if (follow) {
		sftp_tree_request(tree, &link->job, &link->answers.behind, SFTP_STAT, path);
		sftp_tree_request(tree, &link->job, &link->resolved, SFTP_REALPATH, path);
	}
}

static void take_name(struct lister *lister, const char *name, const struct sftp_attrs *attrs)
{
	struct scanner *scanner = lister->scanner;
	const struct sftp_answer answer = {.attrs = *attrs};
	char *path = path_join(lister->folder->path, name);
	struct listing_entry entry = {.path = path};

	sftp_stat_fill_entry(scanner->tree, &entry, &answer, lister->asked_ns);
	if (!path_is_safe(path))
		report_fault(scanner, lister->folder, FAULT_TOO_LONG);
	else if (entry.stamp.type == STAMP_LINK)
		examine_link(lister, path, &answer);
	else
		take_entry(scanner, lister->folder, &entry, NULL);
	free(path);
}

/* A name counts once, so that it cannot be both a link and a folder. */
static void take_page(struct lister *lister, struct reader names)
{
	struct scanner *scanner = lister->scanner;
	struct sftp_name next;

	while (!is_stopped(scanner) && sftp_packet_read_name(&names, &next)) {
		if (map_get(&lister->seen, next.text.next, next.text.left, NULL)) {
			lister->repeats++;
			continue;
		}

		const char *name =
			arena_copy(&lister->names, (const char *)next.text.next, next.text.left);
		map_put(&lister->seen, name, next.text.left, 0);
		if (strchr(name, '/') != NULL)
			sftp_client_refuse(scanner->tree->sftp, "listed a name that holds a slash");
		else if (path_is_safe(name) &&
			!(scanner->scan->skip_private && path_is_private(name)))
			take_name(lister, name, &next.attrs);
	}
	if (lister->repeats > REPEATS_MAX || lister->seen.count > LISTING_ENTRIES_MAX ||
		scanner->count > LISTING_ENTRIES_MAX)
		sftp_client_refuse(scanner->tree->sftp, "lists more than ccsync can hold");
}

static void finish(struct lister *lister, enum fault fault)
{
	struct scanner *scanner = lister->scanner;

	report_fault(scanner, lister->folder, fault);
	if (lister->handle.status == SFTP_OK)
		sftp_request_handle(sftp_requester(scanner->tree->sftp, NULL, NULL), SFTP_CLOSE,
			&lister->handle.bytes);
	scanner->open--;
	for (size_t i = 0; i < PAGES_MAX; i++)
		buf_free(&lister->pages[i].bytes);
	buf_free(&lister->handle.bytes);
	buf_free(&lister->resolved.bytes);
	map_free(&lister->seen);
	arena_free(&lister->names);
	free(lister);
}

static void take_search_permission(struct sftp_job *job)
{
	finish((struct lister *)job, sftp_fault(job->status));
}

/* OpenSSH leaves out, without a word, each name that makes a path too long for its system. */
static bool may_hide_names(const struct lister *lister)
{
	return strlen(lister->scanner->tree->tree.root) + strlen(lister->folder->path) +
		strlen("//") + NAME_BYTES_MAX >=
		PATH_BYTES_MAX;
}

static void ask_pages(struct lister *lister, size_t count);

static void take_pages(struct sftp_job *job)
{
	struct lister *lister = (struct lister *)job;
	enum sftp_status status = SFTP_OK;

	for (size_t i = 0; i < lister->page_count && status == SFTP_OK; i++) {
		status = lister->pages[i].status;
		take_page(lister, reader_of(&lister->pages[i].bytes));
	}
	if (status == SFTP_OK && !is_stopped(lister->scanner)) {
		ask_pages(lister, PAGES_MAX);
	} else if (status == SFTP_EOF && may_hide_names(lister)) {
		finish(lister, FAULT_TOO_LONG);
	} else if (status == SFTP_EOF && lister->seen.count == 0) {
		/* OpenSSH leaves out what it may not examine, which is then even ".". */
		char *dot = path_join(lister->folder->path, ".");

		sftp_tree_request(lister->scanner->tree, job, NULL, SFTP_STAT, dot);
		job->step = take_search_permission;
		free(dot);
	} else {
		finish(lister, status == SFTP_EOF ? FAULT_NONE : sftp_fault(status));
	}
}

static void ask_pages(struct lister *lister, size_t count)
{
	lister->asked_ns = clock_wall_ns();
	lister->page_count = count;
	lister->job.step = take_pages;
	for (size_t i = 0; i < count; i++)
		sftp_request_handle(sftp_requester(lister->scanner->tree->sftp, &lister->job,
					    &lister->pages[i]),
			SFTP_READDIR, &lister->handle.bytes);
}

/* For one of the scan's own folders, which no listing has vouched for. */
static enum fault start_fault(struct lister *lister)
{
	const enum fault above = sftp_folders_fault(lister->scanner->tree, lister->folder->path);
	const struct sftp_answer *found = sftp_tree_stat_result(&lister->answers);

	lister->folder->resolved = buf_detach(&lister->resolved.bytes);
	if (above != FAULT_NONE || found->status != SFTP_OK)
		return above != FAULT_NONE ? above : sftp_fault(found->status);
	return sftp_answer_stamp(found).type == STAMP_FOLDER ? FAULT_NONE : FAULT_NOT_FOLDER;
}

static void take_handle(struct sftp_job *job)
{
	struct lister *lister = (struct lister *)job;
	enum fault fault = lister->folder->depth == 0 ? start_fault(lister) : FAULT_NONE;

	if (fault == FAULT_NONE)
		fault = sftp_fault(lister->handle.status);
	if (fault == FAULT_NONE)
		ask_pages(lister, PAGES_FIRST);
	else
		finish(lister, fault);
}

static void start(struct scanner *scanner, struct folder *folder)
{
	struct sftp_tree *tree = scanner->tree;
	struct lister *lister = xcalloc(1, sizeof(*lister));

	lister->job.step = take_handle;
	lister->scanner = scanner;
	lister->folder = folder;
	scanner->open++;
	if (folder->depth == 0) {
		sftp_folders_check(tree, folder->path);
		sftp_tree_stat_request(tree, &lister->job, &lister->answers, folder->path);
		if (scanner->follows)
			sftp_tree_request(
				tree, &lister->job, &lister->resolved, SFTP_REALPATH, folder->path);
	}
	sftp_tree_request(tree, &lister->job, &lister->handle, SFTP_OPENDIR, folder->path);
}

bool sftp_scan(struct tree *base, const struct tree_scan *scan, tree_scan_visitor *visit,
	void *context, struct error *err)
{
	struct sftp_tree *tree = sftp_tree_of(base);
	struct sftp *sftp = tree->sftp;
	struct scanner scanner = {.tree = tree,
		.scan = scan,
		.visit = visit,
		.context = context,
		.follows = base->follow_all || base->follow.count > 0};

	sftp_folders_begin(tree);
	sftp_probe_clock(tree);
	for (size_t i = 0; i < scan->folder_count; i++)
		(void)add_folder(&scanner, scan->folders[i]);
	for (;;) {
		while (scanner.started < scanner.count && !is_stopped(&scanner) &&
			scanner.open < MIN_OF(sftp->facts.handles_max, FOLDERS_MAX))
			start(&scanner, scanner.items[scanner.started++]);
		if (sftp->awaited == 0)
			break;
		sftp_client_step(sftp);
	}
	sftp_client_flush(sftp);
	for (size_t i = 0; i < scanner.count; i++) {
		free(scanner.items[i]->resolved);
		free(scanner.items[i]);
	}
	free(scanner.items);
	arena_free(&scanner.paths);
	return sftp_client_check(sftp, err);
}

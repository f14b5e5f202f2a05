/*
 * The SFTP tree against a server that is played here, inside stream_write. A part of the input is
 * the type of a request, the type of a reply, and that reply's fields. A request takes the first
 * unused part of its type, or else gets a plain, valid reply; so a mutation can strike at any step.
 */
#include "ccsync/tree/sftp.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/os/file.h"
#include "fuzz.h"
#include "tree/sftp/packet.h"

enum { REQUESTS_MAX = 20000, FILE_MODE = 0100644, FOLDER_MODE = 042755, LINK_MODE = 0120777 };

static struct {
	struct stream *stream;
	struct reader *items; /* a used part is empty */
	size_t count, capacity, requests;
} server;

static void add_text(struct buf *b, const char *text)
{
	buf_bytes(b, text, strlen(text));
}

static void add_attrs(struct buf *b, uint32_t mode)
{
	sftp_packet_write_attrs(b,
		&(struct sftp_attrs){.size = 5,
			.fields = SFTP_HAS_SIZE | SFTP_HAS_OWNER | SFTP_HAS_MODE | SFTP_HAS_TIMES,
			.mode = mode,
			.mtime = 1});
}

static void add_name(struct buf *b, const char *name, uint32_t mode)
{
	add_text(b, name);
	add_text(b, "");
	add_attrs(b, mode);
}

static void add_version(struct buf *b)
{
	buf_u8(b, SFTP_TYPE_VERSION);
	buf_u32(b, SFTP_VERSION);
	for (size_t verb = SFTP_POSIX_RENAME; verb < SFTP_VERB_COUNT; verb++) {
		add_text(b, sftp_verb_info[verb].extension);
		add_text(b, verb == SFTP_STATVFS ? "2" : "1");
	}
}

/* `first` is the request's first field: a path, a handle, or the name of an extension. */
static enum sftp_verb verb_of(uint8_t type, struct reader first)
{
	for (enum sftp_verb verb = 0; verb < SFTP_VERB_COUNT; verb++) {
		const char *name = sftp_verb_info[verb].extension;

		if (sftp_verb_info[verb].request == type &&
			(name == NULL ||
				(first.left == strlen(name) &&
					memcmp(first.next, name, first.left) == 0)))
			return verb;
	}
	promise_broken("the client sends only requests that it knows", __FILE__, __LINE__);
}

static bool ends_with(struct reader text, const char *end)
{
	const size_t len = strlen(end);

	return text.left >= len && memcmp(text.next + text.left - len, end, len) == 0;
}

static bool ends_with_any(struct reader text, const char *const *ends)
{
	while (*ends != NULL && !ends_with(text, *ends))
		ends++;
	return *ends != NULL;
}

/* The paths are those of tree_calls.c. */
static void add_default_reply(struct buf *b, enum sftp_verb verb, struct reader first)
{
	static const char *const folders[] = {"root", "/d", "/empty", TREE_STATE, "/batch", NULL};
	static const char *const missing[] = {"/new", "/copy", "/moved", "/link", NULL};
	const enum sftp_type type = sftp_verb_info[verb].reply;
	const bool absent = type == SFTP_TYPE_ATTRS && ends_with_any(first, missing);
	const bool at_end = verb == SFTP_READ || verb == SFTP_READDIR;

	buf_u8(b, absent || at_end ? SFTP_TYPE_STATUS : (uint8_t)type);
	if (absent || at_end || type == SFTP_TYPE_STATUS) {
		buf_u32(b, absent ? SFTP_MISSING : at_end ? SFTP_EOF : SFTP_OK);
	} else if (type == SFTP_TYPE_HANDLE) {
		add_text(b, "h");
	} else if (type == SFTP_TYPE_ATTRS) {
		add_attrs(b, ends_with_any(first, folders) ? FOLDER_MODE : FILE_MODE);
	} else if (type == SFTP_TYPE_NAME) {
		buf_u32(b, 1);
		add_name(b, "/root", FOLDER_MODE);
	} else {
		for (size_t i = 0; i < (verb == SFTP_LIMITS ? 4 : 11); i++)
			buf_u64(b, 32768);
	}
}

static bool add_given_reply(struct buf *b, uint8_t type)
{
	for (size_t i = 0; i < server.count; i++) {
		struct reader *part = &server.items[i];

		if (part->left > 0 && part->next[0] == type) {
			buf_add(b, part->next + 1, part->left - 1);
			part->left = 0;
			return b->len > 0;
		}
	}
	return false;
}

static void answer(struct reader request, struct buf *out)
{
	const uint8_t type = input_byte(&request);
	struct reader first = {0};
	struct buf reply = {0};
	uint32_t id = 0;

	REQUIRE(++server.requests < REQUESTS_MAX && reader_u32(&request, &id));
	if (type == SFTP_TYPE_INIT) {
		if (!add_given_reply(&reply, type))
			add_version(&reply);
		buf_bytes(out, reply.data, reply.len);
	} else {
		REQUIRE(reader_bytes(&request, &first));
		if (!add_given_reply(&reply, type))
			add_default_reply(&reply, verb_of(type, first), first);
		buf_u32(out, (uint32_t)(reply.len + sizeof(id)));
		buf_u8(out, reply.data[0]);
		buf_u32(out, id);
		buf_add(out, reply.data + 1, reply.len - 1);
	}
	buf_free(&reply);
}

bool real_write(struct stream *s, const void *bytes, size_t n, struct error *err)
	THE_REAL(stream_write);
bool play_server(struct stream *s, const void *bytes, size_t n, struct error *err)
	IN_PLACE_OF(stream_write);

bool play_server(struct stream *s, const void *bytes, size_t n, struct error *err)
{
	struct reader sent = {bytes, n};

	if (s != server.stream)
		return real_write(s, bytes, n, err);
	for (struct reader request = {0}; sent.left > 0; answer(request, &s->input))
		REQUIRE(reader_bytes(&sent, &request) && request.left <= SFTP_PACKET_MAX);
	return true;
}

static void run(struct reader input)
{
	const unsigned number = input_byte(&input);
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	struct buf greeting = {0};
	struct sftp *sftp = NULL;
	struct stream stream;
	struct error err;

	stream_init(&stream, nothing, nothing, "the peer");
	server.stream = &stream;
	server.count = server.requests = 0;
	while (input.left > 0)
		*ARRAY_PUSH(&server) = input_part(&input);
	if (sftp_open(&sftp, &stream, &greeting, &err)) {
		struct tree *tree = sftp_tree_new(sftp, "root");

		tree_call(tree, number);
		tree_free(tree);
		(void)sftp_is_idle(sftp);
	}
	server.stream = NULL;
	sftp_free(sftp);
	buf_free(&greeting);
	stream_free(&stream);
	fd_close(&nothing);
}

/* Starts a seed for a call, with a part that answers the first request of this verb. */
static struct buf begin_seed(unsigned number, enum sftp_verb verb)
{
	struct buf seed = {0};

	buf_u8(&seed, (uint8_t)number);
	buf_u8(&seed, sftp_verb_info[verb].request);
	return seed;
}

static void add_seed_for(unsigned number)
{
	static const enum sftp_verb verbs[] = {SFTP_OPEN, SFTP_LSTAT, SFTP_FSTAT, SFTP_REALPATH,
		SFTP_SYMLINK, SFTP_WRITE, SFTP_MKDIR, SFTP_LIMITS};
	struct buf seed = begin_seed(number, SFTP_READDIR);

	buf_u8(&seed, SFTP_TYPE_NAME);
	buf_u32(&seed, 3);
	add_name(&seed, "file", FILE_MODE);
	add_name(&seed, "folder", FOLDER_MODE);
	add_name(&seed, "pointer", LINK_MODE);
	buf_add_text(&seed, PART_END);
	buf_u8(&seed, sftp_verb_info[SFTP_READ].request);
	buf_u8(&seed, SFTP_TYPE_DATA);
	add_text(&seed, "bytes");
	buf_add_text(&seed, PART_END);
	buf_u8(&seed, SFTP_TYPE_INIT);
	add_version(&seed);
	seed_add(&seed);
	for (size_t i = 0; number < TREE_CALL_COUNT && i < COUNT_OF(verbs); i++) {
		seed = begin_seed(number, verbs[i]);
		add_default_reply(&seed, verbs[i], (struct reader){0});
		seed_add(&seed);
		seed = begin_seed(number, verbs[i]);
		buf_u8(&seed, SFTP_TYPE_STATUS);
		buf_u32(&seed, SFTP_FAILURE);
		seed_add(&seed);
	}
}

static void add_seed(void)
{
	for (unsigned number = 0; number < 2 * TREE_CALL_COUNT; number++)
		add_seed_for(number);
}

const struct target sftp_target = {
	.name = "sftp-replies", .run = run, .add_seed = add_seed, .quick_runs = 6000};

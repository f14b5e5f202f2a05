#include "proxy.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

struct proxy_counts *counts;

void reply_with(struct proxy_exchange *exchange, uint8_t type, const void *body, size_t size)
{
	exchange->reply.len = 0;
	buf_u32(&exchange->reply, (uint32_t)size + 5);
	buf_u8(&exchange->reply, type);
	buf_u32(&exchange->reply, exchange->id);
	buf_add(&exchange->reply, body, size);
}

void reply_status(struct proxy_exchange *exchange, enum sftp_status status)
{
	const uint8_t body[12] = {[3] = (uint8_t)status};

	reply_with(exchange, SFTP_TYPE_STATUS, body, sizeof(body));
}

void reply_names(struct proxy_exchange *exchange, const char *names)
{
	struct buf body = {0};
	uint32_t count = 0;

	buf_u32(&body, 0);
	for (char *rest = xstrdup(names); rest != NULL; count++) {
		const char *name = strsep(&rest, " ");
		const bool is_link = name[0] == '@';

		buf_bytes(&body, name + is_link, strlen(name + is_link));
		buf_bytes(&body, "", 0);
		sftp_packet_write_attrs(&body,
			&(struct sftp_attrs){
				.fields = SFTP_HAS_MODE, .mode = is_link ? 0120777 : 040755});
	}
	buf_patch_u32(&body, 0, count);
	reply_with(exchange, SFTP_TYPE_NAME, body.data, body.len);
	buf_free(&body);
}

static bool read_exactly(int fd, struct buf *out, size_t n)
{
	for (ssize_t got = 0; n > 0; n -= (size_t)got, out->len += (size_t)got)
		if ((got = read(fd, buf_reserve(out, n), n)) <= 0)
			return false;
	return true;
}

static bool read_packet(int fd, struct buf *packet)
{
	uint32_t length = 0;

	packet->len = 0;
	return read_exactly(fd, packet, 4) &&
		reader_u32(&(struct reader){packet->data, 4}, &length) &&
		read_exactly(fd, packet, length);
}

static char *read_string(struct reader *r)
{
	struct reader text = {(const uint8_t *)""};

	(void)reader_bytes(r, &text);
	return xstrndup((const char *)text.next, text.left);
}

static struct proxy_exchange parse(const struct buf *request)
{
	struct reader r = {request->data + 5, request->len - 5};
	struct proxy_exchange exchange = {0};

	(void)reader_u32(&r, &exchange.id);

	char *extension = request->data[4] == SFTP_TYPE_EXTENDED ? read_string(&r) : NULL;
	while (sftp_verb_info[exchange.verb].request != request->data[4] ||
		(extension != NULL &&
			strcmp(sftp_verb_info[exchange.verb].extension, extension) != 0))
		exchange.verb++;
	free(extension);
	exchange.path = read_string(&r);
	exchange.number = counts->verbs[exchange.verb]++;
	return exchange;
}

static void serve(
	const struct proxy_options *proxy, int server, const struct buf *request, struct buf *held)
{
	struct proxy_exchange exchange = parse(request);

	if (proxy->before != NULL)
		proxy->before(&exchange);
	if (exchange.reply.len == 0 && fd_write(server, request->data, request->len))
		(void)read_packet(server, &exchange.reply);
	counts->requests++;
	counts->bytes += request->len;
	counts->handles += exchange.reply.data[4] == SFTP_TYPE_HANDLE;
	counts->handles -= exchange.verb == SFTP_CLOSE;
	counts->handles_max = MAX_OF(counts->handles_max, counts->handles);
	if (proxy->after != NULL)
		proxy->after(&exchange);
	if (proxy->reverse) {
		buf_add(&exchange.reply, held->data, held->len);
		held->len = 0;
	}
	buf_add(held, exchange.reply.data, exchange.reply.len);
	buf_free(&exchange.reply);
}

/* Where there is no /proc, round trips are overcounted. */
static bool client_sleeps(void)
{
	char path[64], line[512] = "";

	(void)snprintf(path, sizeof(path), "/proc/%d/stat", (int)getppid());

	int fd = open(path, O_RDONLY);
	const bool known = fd >= 0 && read(fd, line, sizeof(line) - 1) > 0;
	fd_close(&fd);
	return !known || strrchr(line, ')')[2] == 'S';
}

static bool has_input(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){fd, POLLIN}, 1, timeout_ms) > 0;
}

static void relay(const struct proxy_options *proxy, int client, int server)
{
	struct buf request = {0}, held = {0};

	if (!read_packet(client, &request) || !fd_write(server, request.data, request.len) ||
		!read_packet(server, &held))
		return;
	while (proxy->cut_after == 0 || counts->requests < proxy->cut_after) {
		if (has_input(client, held.len > 0 ? 0 : -1)) {
			if (!read_packet(client, &request))
				return;
			serve(proxy, server, &request, &held);
		} else if (client_sleeps() && !has_input(client, 0)) {
			counts->round_trips++;
			(void)fd_write(client, held.data, held.len);
			held.len = 0;
		} else {
			(void)has_input(client, 1);
		}
	}
	(void)fd_write(client, held.data, held.len);
}

void proxy_start(struct proxy_options proxy)
{
	int ends[2];

	rig.kind = RIG_SFTP;
	counts = mmap(
		NULL, sizeof(*counts), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	cr_assert(counts != MAP_FAILED && platform_socketpair(ends));

	const int server = rig_spawn_server(proxy.denied);
	if (fork() == 0) {
		close(ends[0]);
		relay(&proxy, ends[1], server);
		_exit(0);
	}
	close(server);
	close(ends[1]);
	WORKS(rig_connect(ends[0]));
}

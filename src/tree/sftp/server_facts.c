/* The limits of a server, and the greeting, whose fields docs/internals/protocols.md describes. */
#include "tree/sftp/server_facts.h"

#include "ccsync/os/clock.h"
#include "tree/sftp/packet.h"

enum { FORMAT = 1 };
enum { DATA_DEFAULT = 32 * 1024, DATA_MIN = 512, HEADER_ROOM = 1024 };
enum { HANDLES_DEFAULT = 128, HANDLES_MIN = 2, HANDLES_MAX = 512, HANDLES_SPARE = 8 };

struct sftp_server_facts sftp_server_facts_new(uint32_t verbs)
{
	return (struct sftp_server_facts){.verbs = verbs,
		.read_max = DATA_DEFAULT,
		.write_max = DATA_DEFAULT,
		.handles_max = HANDLES_DEFAULT};
}

/* A server says 0 where it has no limit. */
static uint32_t within(uint64_t limit, uint32_t least, uint32_t most)
{
	return limit == 0 || limit > most ? most : MAX_OF((uint32_t)limit, least);
}

void sftp_server_facts_set_limits(struct sftp_server_facts *facts, struct reader limits)
{
	uint64_t packet = 0, read = 0, write = 0, handles = 0;

	if (!reader_u64(&limits, &packet) || !reader_u64(&limits, &read) ||
		!reader_u64(&limits, &write) || !reader_u64(&limits, &handles))
		return;

	const uint32_t room = within(packet, DATA_MIN + HEADER_ROOM, SFTP_PACKET_MAX) - HEADER_ROOM;
	facts->read_max = within(read, DATA_MIN, room);
	facts->write_max = within(write, DATA_MIN, room);
	facts->handles_max =
		within(handles, HANDLES_MIN + HANDLES_SPARE, HANDLES_MAX) - HANDLES_SPARE;
}

/* Stays the same until the wall clock is set or the machine sleeps. */
static int64_t clock_origin_ns(void)
{
	return clock_wall_ns() - (int64_t)(clock_elapsed() * (double)NS_PER_SECOND);
}

void sftp_server_facts_write(struct buf *greeting, const struct sftp_server_facts *facts)
{
	greeting->len = 0;
	buf_u8(greeting, FORMAT);
	buf_u32(greeting, facts->verbs);
	buf_u32(greeting, facts->read_max);
	buf_u32(greeting, facts->write_max);
	buf_u32(greeting, facts->handles_max);
	buf_u32(greeting, facts->umask);
	buf_u8(greeting, facts->has_umask);
	buf_u8(greeting, (uint8_t)facts->clock);
	buf_u64(greeting, (uint64_t)facts->clock_lead_ns);
	buf_u64(greeting, (uint64_t)clock_origin_ns());
}

static bool read_limit(struct reader *r, uint32_t least, uint32_t *limit)
{
	return reader_u32(r, limit) && *limit >= least && *limit <= SFTP_PACKET_MAX;
}

bool sftp_server_facts_read(struct reader greeting, struct sftp_server_facts *facts)
{
	struct reader *r = &greeting;
	uint8_t format = 0, has_umask = 0, clock = 0;
	int64_t origin_ns = 0;

	if (!reader_u8(r, &format) || format != FORMAT || !reader_u32(r, &facts->verbs) ||
		!read_limit(r, DATA_MIN, &facts->read_max) ||
		!read_limit(r, DATA_MIN, &facts->write_max) ||
		!read_limit(r, HANDLES_MIN, &facts->handles_max) || !reader_u32(r, &facts->umask) ||
		!reader_below(r, 2, &has_umask) ||
		!reader_below(r, SFTP_CLOCK_STATE_COUNT, &clock) ||
		!reader_i64(r, &facts->clock_lead_ns) || !reader_i64(r, &origin_ns))
		return false;

	const int64_t now_ns = clock_origin_ns(), slack_ns = NS_PER_SECOND / 4;
	const bool steady = origin_ns > now_ns - slack_ns && origin_ns < now_ns + slack_ns;
	facts->has_umask = has_umask;
	facts->clock = steady ? (enum sftp_clock_state)clock : SFTP_CLOCK_UNKNOWN;
	return true;
}

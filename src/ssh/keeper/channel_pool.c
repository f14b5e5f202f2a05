/* Handing out channels within a server's limit, and keeping unused ones open (warm). */
#include "ssh/keeper/channel_pool.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/os/clock.h"

#define NEVER 1e9
/* A server frees a session a moment after its channel closes, and does not say when. */
#define RETRY_SECONDS 0.05
#define CLOSING_SECONDS 1.0

enum { WARM_MAX = 6 };
static const double FULL_SECONDS = 10, WAIT_RETRY_SECONDS = 2;

enum slot_state { SLOT_QUEUED, SLOT_OPENING, SLOT_IN_USE, SLOT_WARM, SLOT_FINISHED };

struct channel_pool_slot {
	struct channel_pool_slot *next;
	enum slot_state state;
	struct ipc control;
	uint64_t owner;
	struct buf body; /* which `request` points into */
	struct ssh_request request;
	struct transport_channel *channel;
	struct buf saved;
	double due;     /* queued: the next try. Warm: its end */
	double give_up; /* queued, while nobody of ours has a channel to give back */
	bool told;      /* that it has to wait */
};

void channel_pool_request(
	struct channel_pool *pool, uint64_t owner, struct reader body, int control)
{
	struct channel_pool_slot *slot = xcalloc(1, sizeof(*slot)), **last = &pool->slots;

	slot->control = ipc_of(control);
	slot->owner = owner;
	slot->give_up = clock_elapsed() + FULL_SECONDS;
	buf_add(&slot->body, body.next, body.left);
	body = reader_of(&slot->body);
	if (control < 0 || !protocol_read_request(&body, &slot->request))
		slot->state = SLOT_FINISHED;
	while (*last != NULL)
		last = &(*last)->next;
	*last = slot;
}

static size_t count_in(const struct channel_pool *pool, enum slot_state state)
{
	size_t count = 0;

	for (const struct channel_pool_slot *slot = pool->slots; slot != NULL; slot = slot->next)
		count += slot->state == state;
	return count;
}

/* A server limits only sessions, and not channels to ports. */
static bool is_session(const struct channel_pool_slot *slot)
{
	return slot->request.port == 0;
}

/* `owner` 0 stands for anybody. */
static bool holds_session(const struct channel_pool *pool, uint64_t owner)
{
	for (const struct channel_pool_slot *slot = pool->slots; slot != NULL; slot = slot->next)
		if (slot->state == SLOT_IN_USE && is_session(slot) &&
			(owner == 0 || slot->owner == owner))
			return true;
	return false;
}

bool channel_pool_has_requests(const struct channel_pool *pool)
{
	return count_in(pool, SLOT_QUEUED) > 0;
}

bool channel_pool_is_in_use(const struct channel_pool *pool)
{
	return count_in(pool, SLOT_IN_USE) + count_in(pool, SLOT_OPENING) > 0;
}

static void wake_queued(struct channel_pool *pool)
{
	for (struct channel_pool_slot *slot = pool->slots; slot != NULL; slot = slot->next)
		if (slot->state == SLOT_QUEUED)
			slot->due = 0;
}

/* True if a session that was closed within the last `seconds` may yet come free. */
static bool has_closing(const struct channel_pool *pool, double now, double seconds)
{
	return pool->closing > 0 && now - pool->closed_at < seconds;
}

static void finish(struct channel_pool *pool, struct channel_pool_slot *slot)
{
	slot->state = SLOT_FINISHED;
	ipc_close(&slot->control);
	if (slot->channel == NULL)
		return;
	pool->transport->ops->close(pool->transport, slot->channel);
	slot->channel = NULL;
	if (!is_session(slot))
		return;
	pool->closing = has_closing(pool, clock_elapsed(), CLOSING_SECONDS) ? pool->closing + 1 : 1;
	pool->closed_at = clock_elapsed();
	wake_queued(pool);
}

static void hand_over(
	struct channel_pool *pool, struct channel_pool_slot *slot, const struct buf *saved)
{
	struct buf body = {0};

	buf_u8(&body, saved != NULL);
	if (saved != NULL)
		buf_add(&body, saved->data, saved->len);
	slot->state = SLOT_IN_USE;
	if (!ipc_send_fds(&slot->control, PROTOCOL_OPENED, &body, slot->channel->fds, 3))
		finish(pool, slot);
	buf_free(&body);
}

/* Anything to read on an unused channel is its end, or bytes that no request explains. */
static bool is_quiet(const struct channel_pool_slot *slot)
{
	struct pollfd output = {.fd = slot->channel->fds[1], .events = POLLIN};

	return slot->channel->state == TRANSPORT_OPEN && poll(&output, 1, 0) == 0;
}

static bool reuse_warm(struct channel_pool *pool, struct channel_pool_slot *slot)
{
	for (struct channel_pool_slot *warm = pool->slots; warm != NULL; warm = warm->next) {
		if (warm->state != SLOT_WARM || strcmp(warm->request.tag, slot->request.tag) != 0)
			continue;
		if (warm->channel != NULL && is_quiet(warm)) {
			slot->channel = warm->channel;
			warm->channel = NULL;
			hand_over(pool, slot, &warm->saved);
		}
		finish(pool, warm);
		if (slot->state != SLOT_QUEUED)
			return true;
	}
	return false;
}

static void evict_oldest(struct channel_pool *pool)
{
	struct channel_pool_slot *warm = pool->slots;

	while (warm != NULL && warm->state != SLOT_WARM)
		warm = warm->next;
	if (warm != NULL)
		finish(pool, warm);
}

static void decline(struct channel_pool *pool, struct channel_pool_slot *slot)
{
	(void)ipc_send(&slot->control, PROTOCOL_FULL, NULL);
	finish(pool, slot);
}

/* No more channels can be had: make room, wait for room, or say that there is none. */
static void handle_refusal(struct channel_pool *pool, struct channel_pool_slot *slot, double now)
{
	/* Two that each held one channel and waited for a second would wait for ever. */
	const bool may_wait = !slot->request.no_wait && !holds_session(pool, slot->owner);

	if (slot->channel != NULL)
		pool->transport->ops->close(pool->transport, slot->channel);
	slot->channel = NULL;
	if (!has_closing(pool, now, CLOSING_SECONDS / 2))
		evict_oldest(pool);
	slot->state = SLOT_QUEUED;
	if (has_closing(pool, now, CLOSING_SECONDS)) {
		slot->due = now + RETRY_SECONDS;
	} else if (may_wait && holds_session(pool, 0)) {
		slot->due = now + WAIT_RETRY_SECONDS;
		slot->give_up = slot->due + FULL_SECONDS;
		slot->told = slot->told || ipc_send(&slot->control, PROTOCOL_WAITING, NULL);
	} else if (may_wait && now < slot->give_up) {
		slot->due = now + CLOSING_SECONDS;
	} else {
		decline(pool, slot);
	}
}

static size_t count_channels(const struct channel_pool *pool)
{
	size_t count = 0;

	for (const struct channel_pool_slot *slot = pool->slots; slot != NULL; slot = slot->next)
		count += slot->channel != NULL;
	return count;
}

static void open_new(struct channel_pool *pool, struct channel_pool_slot *slot, double now)
{
	if (slot->request.command[0] == '\0' && slot->request.tag != NULL) {
		decline(pool, slot);
	} else if (count_channels(pool) >= pool->channels_max) {
		handle_refusal(pool, slot, now);
	} else {
		slot->channel = pool->transport->ops->open(pool->transport, &slot->request);
		slot->state = SLOT_OPENING;
	}
}

static void keep_warm(
	struct channel_pool *pool, struct channel_pool_slot *slot, struct reader saved)
{
	if (count_in(pool, SLOT_WARM) >= WARM_MAX)
		evict_oldest(pool);
	buf_add(&slot->saved, saved.next, saved.left);
	ipc_close(&slot->control);
	slot->state = SLOT_WARM;
	slot->due = clock_elapsed() + pool->transport->warm_seconds;
	wake_queued(pool);
}

static void read_control(struct channel_pool *pool, struct channel_pool_slot *slot)
{
	struct ipc_message message;
	uint32_t columns = 0, rows = 0;

	while (ipc_receive(&slot->control, 0, &message) && slot->state == SLOT_IN_USE) {
		if (message.type == PROTOCOL_KEEP && slot->request.tag != NULL) {
			keep_warm(pool, slot, message.body);
			return;
		}
		if (message.type == PROTOCOL_RESIZE && reader_u32(&message.body, &columns) &&
			reader_u32(&message.body, &rows))
			pool->transport->ops->resize(pool->transport, slot->channel, columns, rows);
	}
	if (slot->control.ended)
		finish(pool, slot);
}

static void report_exit(struct channel_pool *pool, struct channel_pool_slot *slot, int status)
{
	struct buf body = {0};

	if (status != SSH_NO_STATUS)
		buf_u32(&body, (uint32_t)status);
	(void)ipc_send_and_free(&slot->control, PROTOCOL_EXIT, &body);
	finish(pool, slot);
}

static void report_not_connected(struct channel_pool *pool, struct channel_pool_slot *slot)
{
	struct buf body = {0};

	buf_u8(&body, (uint8_t)slot->channel->refusal);
	(void)ipc_send_and_free(&slot->control, PROTOCOL_NOT_CONNECTED, &body);
	finish(pool, slot);
}

static void advance(
	struct channel_pool *pool, struct channel_pool_slot *slot, bool trusted, double now)
{
	if (slot->state == SLOT_QUEUED && trusted && now >= slot->due &&
		(slot->request.tag == NULL || !reuse_warm(pool, slot)))
		open_new(pool, slot, now);
	if (pool->transport->dead || slot->channel == NULL)
		return;

	const enum transport_channel_state channel = slot->channel->state;
	const int status = slot->channel->status;

	if (slot->state == SLOT_OPENING && channel == TRANSPORT_REFUSED) {
		if (is_session(slot))
			handle_refusal(pool, slot, now);
		else
			report_not_connected(pool, slot);
		return;
	}
	if (slot->state == SLOT_OPENING && channel != TRANSPORT_OPENING) {
		pool->closing -= pool->closing > 0 && is_session(slot);
		hand_over(pool, slot, NULL);
	}
	if (slot->state == SLOT_IN_USE && channel == TRANSPORT_ENDED)
		report_exit(pool, slot, status);
	if (slot->state == SLOT_WARM && (now >= slot->due || channel != TRANSPORT_OPEN))
		finish(pool, slot);
}

static void remove_finished(struct channel_pool *pool)
{
	for (struct channel_pool_slot **at = &pool->slots; *at != NULL;) {
		struct channel_pool_slot *slot = *at;

		if (slot->state != SLOT_FINISHED) {
			at = &slot->next;
			continue;
		}
		*at = slot->next;
		ipc_close(&slot->control);
		buf_free(&slot->body);
		buf_free(&slot->saved);
		free(slot);
	}
}

void channel_pool_step(struct channel_pool *pool, const struct pollset *set, bool trusted)
{
	/* A channel that was given back just before a request must be there to serve it. */
	const bool requested = channel_pool_has_requests(pool);
	const double now = clock_elapsed();

	for (struct channel_pool_slot *slot = pool->slots; slot != NULL; slot = slot->next)
		if (slot->control.fd >= 0 && (requested || pollset_ready(set, slot->control.fd)))
			read_control(pool, slot);
	for (struct channel_pool_slot *slot = pool->slots; slot != NULL; slot = slot->next)
		advance(pool, slot, trusted, now);
	remove_finished(pool);
}

double channel_pool_watch(const struct channel_pool *pool, struct pollset *set)
{
	const double now = clock_elapsed();
	double wait = NEVER;

	for (const struct channel_pool_slot *slot = pool->slots; slot != NULL; slot = slot->next) {
		pollset_add(set, slot->control.fd, POLLIN);
		if (slot->state == SLOT_QUEUED || slot->state == SLOT_WARM)
			wait = MIN_OF(wait, MAX_OF(slot->due - now, RETRY_SECONDS / 5));
	}
	return wait;
}

void channel_pool_free(struct channel_pool *pool)
{
	for (struct channel_pool_slot *slot = pool->slots; slot != NULL; slot = slot->next)
		finish(pool, slot);
	remove_finished(pool);
}

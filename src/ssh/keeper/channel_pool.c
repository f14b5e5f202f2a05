/* Lending channels, keeping them warm, and sharing out a server's few sessions. */
#include "ccsync/ssh/keeper/channel_pool.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/os/clock.h"

#define NEVER 1e9
/* A server frees a session a moment after its channel closes, and does not say when. */
#define RETRY_SECONDS 0.05
#define SETTLE_SECONDS 1.0

enum { WARM_MAX = 6 };
static const double FULL_SECONDS = 10, WAIT_RETRY_SECONDS = 2;

enum loan_state { LOAN_QUEUED, LOAN_OPENING, LOAN_LENT, LOAN_WARM, LOAN_OVER };

struct loan {
	struct loan *next;
	enum loan_state state;
	struct ipc control;
	uint64_t owner;
	struct buf body; /* which `request` points into */
	struct ssh_request request;
	struct link_channel *channel;
	struct buf memo;
	double due;     /* queued: the next try. Warm: its end */
	double give_up; /* queued, while nobody of ours has a channel to give back */
	bool told;      /* that it has to wait */
};

void channel_pool_request(
	struct channel_pool *lender, uint64_t owner, struct reader body, int control)
{
	struct loan *loan = xcalloc(1, sizeof(*loan)), **last = &lender->loans;

	loan->control = ipc_of(control);
	loan->owner = owner;
	loan->give_up = clock_elapsed() + FULL_SECONDS;
	buf_add(&loan->body, body.next, body.left);
	body = reader_of(&loan->body);
	if (control < 0 || !protocol_read_request(&body, &loan->request))
		loan->state = LOAN_OVER;
	while (*last != NULL)
		last = &(*last)->next;
	*last = loan;
}

/* `owner` 0 stands for anybody. */
static size_t count_in(const struct channel_pool *lender, enum loan_state state, uint64_t owner)
{
	size_t count = 0;

	for (const struct loan *loan = lender->loans; loan != NULL; loan = loan->next)
		count += loan->state == state && (owner == 0 || loan->owner == owner);
	return count;
}

bool channel_pool_has_requests(const struct channel_pool *lender)
{
	return count_in(lender, LOAN_QUEUED, 0) > 0;
}

bool channel_pool_is_in_use(const struct channel_pool *lender)
{
	return count_in(lender, LOAN_LENT, 0) + count_in(lender, LOAN_OPENING, 0) > 0;
}

static void wake_queued(struct channel_pool *lender)
{
	for (struct loan *loan = lender->loans; loan != NULL; loan = loan->next)
		if (loan->state == LOAN_QUEUED)
			loan->due = 0;
}

/* True if a session that was closed within the last `seconds` may yet come free. */
static bool is_settling(const struct channel_pool *lender, double now, double seconds)
{
	return lender->unsettled > 0 && now - lender->closed_at < seconds;
}

static void finish(struct channel_pool *lender, struct loan *loan)
{
	loan->state = LOAN_OVER;
	ipc_close(&loan->control);
	if (loan->channel == NULL)
		return;
	lender->link->ops->close(lender->link, loan->channel);
	loan->channel = NULL;
	lender->unsettled =
		is_settling(lender, clock_elapsed(), SETTLE_SECONDS) ? lender->unsettled + 1 : 1;
	lender->closed_at = clock_elapsed();
	wake_queued(lender);
}

static void lend(struct channel_pool *lender, struct loan *loan, const struct buf *memo)
{
	struct buf body = {0};

	buf_u8(&body, memo != NULL);
	if (memo != NULL)
		buf_add(&body, memo->data, memo->len);
	loan->state = LOAN_LENT;
	if (!ipc_send_fds(&loan->control, IPC_OPENED, &body, loan->channel->fds, 3))
		finish(lender, loan);
	buf_free(&body);
}

/* Anything to read on an unused channel is its end, or bytes that no request explains. */
static bool is_quiet(const struct loan *loan)
{
	struct pollfd output = {loan->channel->fds[1], POLLIN, 0};

	return loan->channel->state == CHANNEL_OPEN && poll(&output, 1, 0) == 0;
}

static bool lend_warm(struct channel_pool *lender, struct loan *loan)
{
	for (struct loan *warm = lender->loans; warm != NULL; warm = warm->next) {
		if (warm->state != LOAN_WARM || strcmp(warm->request.tag, loan->request.tag) != 0)
			continue;
		if (is_quiet(warm)) {
			loan->channel = warm->channel;
			warm->channel = NULL;
			lend(lender, loan, &warm->memo);
		}
		finish(lender, warm);
		if (loan->state != LOAN_QUEUED)
			return true;
	}
	return false;
}

static void evict_oldest(struct channel_pool *lender)
{
	struct loan *warm = lender->loans;

	while (warm != NULL && warm->state != LOAN_WARM)
		warm = warm->next;
	if (warm != NULL)
		finish(lender, warm);
}

static void decline(struct channel_pool *lender, struct loan *loan)
{
	(void)ipc_send(&loan->control, IPC_FULL, NULL);
	finish(lender, loan);
}

/* The server refused the channel: make room, wait for room, or say that there is none. */
static void refused(struct channel_pool *lender, struct loan *loan, double now)
{
	/* Two that each held one channel and waited for a second would wait for ever. */
	const bool may_wait =
		!loan->request.no_wait && count_in(lender, LOAN_LENT, loan->owner) == 0;

	lender->link->ops->close(lender->link, loan->channel);
	loan->channel = NULL;
	if (!is_settling(lender, now, SETTLE_SECONDS / 2))
		evict_oldest(lender);
	loan->state = LOAN_QUEUED;
	if (is_settling(lender, now, SETTLE_SECONDS)) {
		loan->due = now + RETRY_SECONDS;
	} else if (may_wait && count_in(lender, LOAN_LENT, 0) > 0) {
		loan->due = now + WAIT_RETRY_SECONDS;
		loan->give_up = loan->due + FULL_SECONDS;
		loan->told = loan->told || ipc_send(&loan->control, IPC_WAITING, NULL);
	} else if (may_wait && now < loan->give_up) {
		loan->due = now + SETTLE_SECONDS;
	} else {
		decline(lender, loan);
	}
}

static void open_new(struct channel_pool *lender, struct loan *loan)
{
	if (loan->request.command[0] == '\0') {
		decline(lender, loan);
		return;
	}
	loan->channel = lender->link->ops->open(lender->link, &loan->request);
	loan->state = LOAN_OPENING;
}

static void keep_warm(struct channel_pool *lender, struct loan *loan, struct reader memo)
{
	if (count_in(lender, LOAN_WARM, 0) >= WARM_MAX)
		evict_oldest(lender);
	buf_add(&loan->memo, memo.next, memo.left);
	ipc_close(&loan->control);
	loan->state = LOAN_WARM;
	loan->due = clock_elapsed() + lender->link->warm_seconds;
	wake_queued(lender);
}

static void hear_borrower(struct channel_pool *lender, struct loan *loan)
{
	struct ipc_message message;
	uint32_t columns = 0, rows = 0;

	while (ipc_receive(&loan->control, 0, &message) && loan->state == LOAN_LENT) {
		if (message.type == IPC_KEEP && loan->request.tag != NULL) {
			keep_warm(lender, loan, message.body);
			return;
		}
		if (message.type == IPC_RESIZE && reader_u32(&message.body, &columns) &&
			reader_u32(&message.body, &rows))
			lender->link->ops->resize(lender->link, loan->channel, columns, rows);
	}
	if (loan->control.ended)
		finish(lender, loan);
}

static void report_exit(struct channel_pool *lender, struct loan *loan, int status)
{
	struct buf body = {0};

	if (status != SSH_NO_STATUS)
		buf_u32(&body, (uint32_t)status);
	(void)ipc_send(&loan->control, IPC_EXIT, &body);
	buf_free(&body);
	finish(lender, loan);
}

static void advance(struct channel_pool *lender, struct loan *loan, bool trusted, double now)
{
	if (loan->state == LOAN_QUEUED && trusted && now >= loan->due &&
		(loan->request.tag == NULL || !lend_warm(lender, loan)))
		open_new(lender, loan);
	if (lender->link->dead || loan->channel == NULL)
		return;

	const enum channel_state channel = loan->channel->state;
	const int status = loan->channel->status;

	if (loan->state == LOAN_OPENING && channel == CHANNEL_REFUSED) {
		refused(lender, loan, now);
		return;
	}
	if (loan->state == LOAN_OPENING && channel != CHANNEL_OPENING) {
		lender->unsettled -= lender->unsettled > 0;
		lend(lender, loan, NULL);
	}
	if (loan->state == LOAN_LENT && channel == CHANNEL_ENDED)
		report_exit(lender, loan, status);
	if (loan->state == LOAN_WARM && (now >= loan->due || channel != CHANNEL_OPEN))
		finish(lender, loan);
}

static void sweep(struct channel_pool *lender)
{
	for (struct loan **at = &lender->loans; *at != NULL;) {
		struct loan *loan = *at;

		if (loan->state != LOAN_OVER) {
			at = &loan->next;
			continue;
		}
		*at = loan->next;
		ipc_close(&loan->control);
		buf_free(&loan->body);
		buf_free(&loan->memo);
		free(loan);
	}
}

void channel_pool_step(struct channel_pool *lender, const struct pollset *set, bool trusted)
{
	/* A channel that was given back just before a request must be there to serve it. */
	const bool requested = channel_pool_has_requests(lender);
	const double now = clock_elapsed();

	for (struct loan *loan = lender->loans; loan != NULL; loan = loan->next)
		if (loan->control.fd >= 0 && (requested || pollset_ready(set, loan->control.fd)))
			hear_borrower(lender, loan);
	for (struct loan *loan = lender->loans; loan != NULL; loan = loan->next)
		advance(lender, loan, trusted, now);
	sweep(lender);
}

double channel_pool_watch(const struct channel_pool *lender, struct pollset *set)
{
	const double now = clock_elapsed();
	double wait = NEVER;

	for (const struct loan *loan = lender->loans; loan != NULL; loan = loan->next) {
		pollset_add(set, loan->control.fd, POLLIN);
		if (loan->state == LOAN_QUEUED || loan->state == LOAN_WARM)
			wait = MIN_OF(wait, MAX_OF(loan->due - now, RETRY_SECONDS / 5));
	}
	return wait;
}

void channel_pool_free(struct channel_pool *lender)
{
	for (struct loan *loan = lender->loans; loan != NULL; loan = loan->next)
		finish(lender, loan);
	sweep(lender);
}

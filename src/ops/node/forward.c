/* Slurm is asked only while no step of ours runs in the job, since that ends when the job does. */
#include "ccsync/ops/node/forward.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/refresh.h"
#include "ccsync/jobs/slurm/srun.h"
#include "ccsync/jobs/typed_ids.h"
#include "ccsync/ops/node/allocation.h"
#include "ccsync/os/clock.h"

/* A lower number is taken for a job even if Slurm does not know it. */
enum { USER_PORT_MIN = 1024 };
static const double FIRST_PAUSE_SECONDS = 1, DRAIN_SECONDS = 10, FOR_EVER = -1;

struct forwarding {
	const struct forward_request *request;
	struct session session;
	struct tunnel *tunnel;
	struct tunnel_port *ports; /* one for each operand. The first is unused if that is a job */
	bool has_job;
	struct allocation job;
	bool asked;          /* `job` is as Slurm has it now */
	bool routed;         /* the ports lead to this run of the job, as far as they can */
	uint32_t routed_run; /* its count of restarts, since each may be on another node */
	bool ready, told_waiting;
	double pause, pause_max;
};

static bool read_operands(struct forwarding *f, struct error *err)
{
	const struct strlist *operands = f->request->operands;
	const char *first = operands->items[0];

	f->has_job = operands->count > 1 && typed_ids_is_one(first);
	f->ports = xcalloc(operands->count, sizeof(*f->ports));
	for (size_t i = f->has_job; i < operands->count; i++) {
		if (tunnel_parse_port(operands->items[i], &f->ports[i]))
			continue;
		if (i == 0 && typed_ids_is_one(first))
			return error_set(err, ERROR_USAGE,
				"write the port after the job, such as 8888",
				"job %s is given, but no port", first);
		return error_set(err, ERROR_USAGE,
			"write PORT or LOCAL:PORT, with numbers from 1 to 65535, after the job if "
			"there is one",
			"\"%s\" is not a port", operands->items[i]);
	}
	return true;
}

static bool listen_on_ports(struct forwarding *f, struct error *err)
{
	for (size_t i = f->has_job; i < f->request->operands->count; i++)
		if (!tunnel_add(f->tunnel, &f->ports[i], err))
			return false;
	return true;
}

/* A first number that could be either is a job if Slurm knows it as one of the user's. */
static bool find_job(struct forwarding *f, struct error *err)
{
	const char *first = f->request->operands->items[0];
	const bool may_be_port =
		tunnel_parse_port(first, f->ports) && f->ports->local >= USER_PORT_MIN;

	if (!allocation_update(&f->job, &f->session, err))
		return false;
	f->asked = true;
	if (f->job.state == ALLOCATION_WAITING || f->job.state == ALLOCATION_RUNNING)
		return true;
	if (may_be_port && f->job.state == ALLOCATION_UNKNOWN) {
		log_note("you have no job %s, so that is taken for a port", first);
		f->has_job = false;
		return tunnel_add(f->tunnel, f->ports, err);
	}
	*err = f->job.why;
	if (may_be_port)
		(void)error_hint(
			err, "if you mean the login node's port, write %s:%s", first, first);
	return false;
}

static void announce(struct forwarding *f)
{
	const struct short_text id = job_id_text(f->job.id);

	if (!f->ready)
		f->request->on_ready(
			&(struct forward_report){.remote = remote_label(f->session.remote),
				.job = f->has_job ? id.text : NULL,
				.node = f->has_job ? f->job.task.host : NULL,
				.ports = f->ports + f->has_job,
				.count = f->request->operands->count - f->has_job});
	f->ready = true;
}

static bool serve_login_node(struct remote *remote, void *context, struct error *err)
{
	struct forwarding *f = context;

	if (!tunnel_to_login_node(f->tunnel, remote, err))
		return false;
	announce(f);
	return tunnel_serve(f->tunnel, remote, FOR_EVER, err);
}

static double next_pause(struct forwarding *f)
{
	const double pause = MIN_OF(f->pause, f->pause_max);

	f->pause = pause * 2;
	return pause;
}

/* A site that forbids forwarding says so now, and not after hours in the queue. */
static bool wait_for_start(struct forwarding *f, struct error *err)
{
	if (!f->told_waiting) {
		if (!f->ready && !tunnel_to_login_node(f->tunnel, f->session.remote, err))
			return false;
		log_note("%s; waiting for it", f->job.why.message);
	}
	f->told_waiting = true;
	f->routed = false;
	clock_sleep(next_pause(f));
	return true;
}

static bool route(struct forwarding *f, struct error *err)
{
	struct remote *remote = f->session.remote;
	struct strlist launcher = {0};
	char *address = NULL;

	srun_add_words(&launcher, f->job.cluster, &f->job.task);
	srun_add_time_limit(&launcher);
	f->routed = slurm_node_address(remote, f->job.cluster, f->job.task.host, &address, err) &&
		tunnel_to_node(f->tunnel, remote, address, &launcher, err);
	if (f->routed && f->ready && f->told_waiting)
		log_note("job %s is running again, on %s", job_id_text(f->job.id).text,
			f->job.task.host);
	f->routed_run = f->job.task.restarts;
	f->told_waiting = false;
	f->pause = FIRST_PAUSE_SECONDS;
	strlist_free(&launcher);
	free(address);
	return f->routed;
}

static bool serve_node(struct forwarding *f, struct error *err)
{
	f->routed = f->routed && f->routed_run == f->job.task.restarts;
	if (!f->routed && f->job.state == ALLOCATION_RUNNING && !route(f, err))
		return false;
	announce(f);
	if (tunnel_has_relay(f->tunnel)) {
		f->routed = false;
		if (!tunnel_serve(f->tunnel, f->session.remote, FOR_EVER, err))
			return false;
	}
	/* This also gives Slurm time to learn of an end that the step has just met. */
	return tunnel_serve(f->tunnel, f->session.remote, next_pause(f), err);
}

static bool follow_job(struct remote *remote, void *context, struct error *err)
{
	struct forwarding *f = context;
	bool ok = true;

	for (f->routed = false; ok;) {
		ok = f->asked || allocation_update(&f->job, &f->session, err);
		f->asked = false;

		const enum allocation_state state = f->job.state;
		if (!ok || state == ALLOCATION_OVER || state == ALLOCATION_UNKNOWN)
			break;
		ok = state == ALLOCATION_WAITING ||
				(state == ALLOCATION_NO_ANSWER && (!f->ready || f->told_waiting))
			? wait_for_start(f, err)
			: serve_node(f, err);
	}
	if (ok && !f->ready) {
		*err = f->job.why;
		return false;
	}
	if (ok) {
		tunnel_drain(f->tunnel, remote, DRAIN_SECONDS);
		log_note("job %s has ended", job_id_text(f->job.id).text);
	}
	return ok;
}

bool forward_run(const struct forward_request *request, struct error *err)
{
	struct forwarding f = {
		.request = request, .tunnel = tunnel_new(), .pause = FIRST_PAUSE_SECONDS};
	const bool ok = read_operands(&f, err) && refresh_pause(&f.pause_max, err) &&
		(f.has_job ? allocation_select(&f.job, &f.session, request->remote,
				     request->operands->items[0], err)
			   : session_select(&f.session, request->remote, SESSION_ANY_HOST, err)) &&
		listen_on_ports(&f, err) && session_connect(&f.session, err) &&
		(!f.has_job || find_job(&f, err)) &&
		remote_retry(f.session.remote, f.has_job ? follow_job : serve_login_node, &f, err);

	tunnel_free(f.tunnel);
	session_close(&f.session);
	free(f.ports);
	return ok;
}

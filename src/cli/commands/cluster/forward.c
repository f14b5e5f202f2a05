/* ccsync forward: a port of the cluster on this machine's loopback. */
#include "ccsync/ops/node/forward.h"

#include <stdlib.h>

#include "ccsync/base/log.h"
#include "cli/command.h"
#include "cli/output.h"

static void print_ready(const struct forward_report *report)
{
	json_t *ports = json_array();

	for (size_t i = 0; i < report->count; i++) {
		const struct tunnel_port port = report->ports[i];
		char *url = xasprintf("http://localhost:%u", port.local);

		log_note("port %u of %s is at:", port.remote,
			report->node != NULL ? report->node : report->remote);
		output_line("%s", url);
		json_array_append_new(ports,
			json_pack("{s:i, s:i, s:s}", "local", port.local, "port", port.remote,
				"url", url));
		free(url);
	}
	if (report->job != NULL)
		log_note("forwarding until job %s ends, or until Ctrl-C", report->job);
	else
		log_note("forwarding until Ctrl-C");
	output_json(json_pack("{s:o, s:o, s:o, s:o}", "remote", json_text(report->remote), "job",
		json_text(report->job), "node", json_text(report->node), "ports", ports));
}

static int run(const struct invocation *call)
{
	const struct forward_request request = {
		.remote = call->remote, .operands = &call->operands, .on_ready = print_ready};
	struct error err;

	return forward_run(&request, &err) ? STATUS_OK : output_error(&err);
}

const struct command command_forward = {
	.name = "forward",
	.operands = "[JOBID] [LOCAL:]PORT...",
	.summary = "bring a job's port here, as for Jupyter or TensorBoard",
	.description =
		"Makes PORT on the job's node, or without a job on the login node, appear on the "
		"laptop's localhost, with no new login. It waits for a pending job, prints each "
		"address, and ends with the job. The server may listen on the node's localhost "
		"alone, and may start later.\n\n"
		"LOCAL is the port here: PORT itself by default, and any free one for 0. A first "
		"number that could be a port is a job if Slurm knows it as one of yours.",
	.examples =
		(const struct command_example[]){
			{"ccsync forward last 8888", "reach Jupyter in the last job"},
			{"ccsync forward 4811023 16006:6006", "choose the port here"},
			{"ccsync forward 6006", "reach a server on the login node"},
			{0},
		},
	.min_operands = 1,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_JOB,
	.run = run,
};

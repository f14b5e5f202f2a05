/* Running a program for its output, by the quickest way that the account allows. */
#include <stdlib.h>

#include "ccsync/remote/access.h"
#include "ccsync/remote/environment.h"
#include "ccsync/remote/script.h"

static bool run_in_login(struct remote *remote, const struct process_spec *spec,
	const struct buf *input, struct process_result *result, struct error *err)
{
	char *inner = script_for_program(spec), *script = script_in_login(inner);
	char *command = script_command(script);
	const bool ok = relay_command(remote, command, input, result, err);

	free(command);
	free(script);
	free(inner);
	return ok;
}

static bool take_headers(struct remote *remote, const struct process_spec *spec,
	struct process_result *result, struct error *err)
{
	char *header = script_take_header(&result->out);
	const bool ok = relay_check_header(remote, header, spec->folder, result, err);

	free(script_take_header(&result->errors));
	free(header);
	return ok;
}

bool remote_run(struct remote *remote, const struct process_spec *spec, const struct buf *input,
	struct process_result *result, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;
	struct process_result got = {0};
	struct helper *helper = NULL;
	bool ok = remote_helper(remote, &helper, err) &&
		(helper != NULL || access_find(remote, NULL, &access, err));

	if (ok && access != REMOTE_ACCESS_SHELL)
		ok = access_run_plain(remote, access, spec, input, &got, err);
	else if (ok)
		ok = (helper != NULL ? environment_run(remote, helper, spec, input, &got, err)
				     : run_in_login(remote, spec, input, &got, err)) &&
			take_headers(remote, spec, &got, err);
	if (ok && got.status == SSH_NO_STATUS)
		ok = error_set(err, ERROR_FAILED,
			"check whether it did its work before running it again",
			"%s on %s ended without an exit status", spec->argv[0],
			remote_label(remote));
	if (ok)
		*result = got;
	else
		process_result_free(&got);
	return ok;
}

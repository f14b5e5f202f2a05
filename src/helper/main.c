/*
 * ccsync-helper: serves this machine's files on standard input and output, until they close. With
 * PORT_RELAY_OPTION and addresses, it passes connections on to this machine's ports instead.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/os/platform.h"
#include "ccsync/os/port_relay.h"
#include "ccsync/tree/helper/server.h"

int main(int argc, char **argv)
{
	struct error err;

	platform_tune_heap();
	/* Both come back as errors from write, which are reported. */
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	if (argc > 2 && strcmp(argv[1], PORT_RELAY_OPTION) == 0
			? port_relay_run((const char *const *)argv + 2, &err)
			: helper_server_run(STDIN_FILENO, STDOUT_FILENO, &err))
		return EXIT_SUCCESS;
	(void)fprintf(stderr, "ccsync-helper: %s\n", err.message);
	return EXIT_FAILURE;
}

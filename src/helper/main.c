/* ccsync-helper: serves this machine's files on standard input and output, until they close. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/os/platform.h"
#include "ccsync/tree/helper/server.h"

int main(void)
{
	struct error err;

	platform_tune_heap();
	/* Both come back as errors from write, which are reported. */
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	if (helper_server_run(STDIN_FILENO, STDOUT_FILENO, &err))
		return EXIT_SUCCESS;
	(void)fprintf(stderr, "ccsync-helper: %s\n", err.message);
	return EXIT_FAILURE;
}

/* The command table, which drives the parser, the help, the manual page and the completion. */
#pragma once

#include "ccsync/base/error.h"
#include "cli/invocation.h"

enum exit_status {
	STATUS_OK,
	STATUS_FAILED,
	STATUS_USAGE,
	STATUS_CONFLICT,
	STATUS_CONNECT,
	STATUS_JOB,
};

/* What an argument is, for completion. */
enum command_argument {
	ARGUMENT_TEXT,
	ARGUMENT_LOCAL_PATH,
	ARGUMENT_PROJECT_PATH, /* a path in the destination, typed as the local one */
	ARGUMENT_REMOTE_PATH,  /* HOST:PATH or :PATH */
	ARGUMENT_ANY_PATH,     /* local, HOST:PATH or :PATH */
	ARGUMENT_HOST,
	ARGUMENT_REMOTE_NAME,
	ARGUMENT_JOB,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): ordered as the tables read */
struct command_option {
	const char *name;  /* "dry-run"; every option has one */
	char letter;       /* or 0. It hides a global option's letter */
	const char *value; /* "DIR" if it takes one */
	const char *help;
	enum command_argument kind;
};

struct command_example {
	const char *line, *help;
};

enum command_parse_style {
	PARSE_MIXED,         /* options and operands in any order */
	PARSE_OPTIONS_FIRST, /* the first operand ends the options */
	/*
	 * Options that are not the command's own, -R, --json or --help are another program's. The
	 * parser takes those four up to the first operand, which `foreign_takes_value` helps to
	 * find, and puts the others in `foreign`.
	 */
	PARSE_FOREIGN,
	PARSE_FOREIGN_MIXED,     /* the same, but options may follow operands too */
	PARSE_HOST_THEN_COMMAND, /* as ssh has it: the second operand ends the options */
};

enum { OPERANDS_ANY = -1 };

struct command {
	const char *name;
	const char *operands;    /* "[PATH...]" */
	const char *summary;     /* a few words for the list of commands */
	const char *description; /* paragraphs, separated by a blank line; not wrapped */
	const struct command_option *options;   /* ends with an empty one; may be NULL */
	const struct command_example *examples; /* likewise */
	int min_operands, max_operands;
	enum command_argument operand_kind;
	enum command_parse_style style;
	/* For both of those: true if the word after this option is its value. */
	bool (*foreign_takes_value)(const char *option);
	int failure_status; /* if not 0, the exit status for a wrong command line too */
	/* Returns the exit status, having printed its own errors. */
	int (*run)(const struct invocation *call);
};

/* Ends with NULL. */
extern const struct command *const command_table[];
/* The table is in groups, by task. Gives the heading of the one that starts here, or NULL. */
const char *command_group_heading(const struct command *command);
/* The options that every command takes. Ends with an empty one. */
extern const struct command_option command_global_options[];

extern const struct command command_init, command_push, command_status, command_diff, command_pull,
	command_restore, command_trash, command_submit, command_pull_logs, command_jobs,
	command_rerun, command_cancel, command_cp, command_ls, command_du, command_mkdir,
	command_mv, command_rm, command_browse, command_run, command_shell, command_forward,
	command_ssh, command_scratch, command_doctor, command_connect, command_disconnect;

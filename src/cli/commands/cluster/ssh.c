/* ccsync ssh: ssh's command line over the kept login. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "ccsync/ops/files/endpoints.h"
#include "ccsync/os/platform.h"
#include "ccsync/remote/streams/passthrough.h"
#include "cli/command.h"
#include "cli/output.h"

#define REFUSED "refused: "
#define USE_FORWARD "`ccsync forward` brings ports here"
#define KEPT_LOGIN "ccsync keeps the login itself"
#define NO_X11 "X11 is not forwarded"
#define LOGIN_DECIDES "ForwardAgent in ssh's configuration decides it for the whole login"
#define NO_BACKGROUND "`ccsync connect` logs in ahead, and & runs a command in the background"
#define NO_ESCAPE "there is no escape character"
#define NO_TUNNEL "nothing is forwarded to this laptop"
#define BLANKS " \t"

/* The options that say how to reach the host and log in, and so go to ssh's own settings. */
#define LOGIN_LETTERS "46BbCcIiJKklmp"

enum tty_wish { TTY_AUTO, TTY_NO, TTY_YES, TTY_FORCE };

struct request {
	struct endpoints typed;
	struct passthrough_spec spec;
	struct strlist variables;
	enum tty_wish tty;
	char *command; /* from -W or RemoteCommand, or else the operands */
};

/* Settings for what is never done here. The one value that says so is taken, and others refused. */
static const struct {
	const char *name, *off, *why;
} unsupported[] = {
	{.name = "ForwardX11", .off = "no", .why = NO_X11},
	{.name = "ForwardAgent", .off = "no", .why = LOGIN_DECIDES},
	{.name = "LocalForward", .off = "", .why = USE_FORWARD},
	{.name = "DynamicForward", .off = "", .why = USE_FORWARD},
	{.name = "RemoteForward", .off = "", .why = NO_TUNNEL},
	{.name = "Tunnel", .off = "no", .why = NO_TUNNEL},
	{.name = "PermitLocalCommand", .off = "no", .why = "no local command is run"},
	{.name = "LocalCommand", .off = "none", .why = "no local command is run"},
	{.name = "EscapeChar", .off = "none", .why = NO_ESCAPE},
	{.name = "ForkAfterAuthentication", .off = "no", .why = NO_BACKGROUND},
	{.name = "SessionType", .off = "default", .why = "write -s for a subsystem"},
	{.name = "StdinNull", .off = "no", .why = "write -n"},
};

static bool refuse(const char *dash, const char *name, const char *why, struct error *err)
{
	return error_set(err, ERROR_USAGE, "leave it out, or run ssh itself",
		"ssh's %s%s is not supported: %s", dash, name, why);
}

/* The next word of a setting's value, without its double quotes; or NULL. The caller frees it. */
static char *next_word(const char **rest)
{
	struct buf word = {0};
	bool quoted = false;

	*rest += strspn(*rest, BLANKS);
	if (**rest == '\0')
		return NULL;
	for (; **rest != '\0' && (quoted || strchr(BLANKS, **rest) == NULL); ++*rest) {
		if (**rest == '"')
			quoted = !quoted;
		else
			buf_u8(&word, (uint8_t) * *rest);
	}
	return buf_detach(&word);
}

static void send_matching(struct strlist *variables, const char *pattern)
{
	for (char *const *each = platform_environment(); *each != NULL; each++) {
		char *name = xstrndup(*each, strcspn(*each, "="));

		if (fnmatch(pattern, name, 0) == 0)
			strlist_add(variables, *each);
		free(name);
	}
}

static bool take_variables(struct request *request, bool set, const char *value, struct error *err)
{
	bool ok = true;

	for (char *word; ok && (word = next_word(&value)) != NULL; free(word)) {
		if (!set)
			send_matching(&request->variables, word);
		else if (strchr(word, '=') != NULL)
			strlist_add(&request->variables, word);
		else
			ok = error_set(err, ERROR_USAGE, "write -o SetEnv=NAME=VALUE",
				"SetEnv %s has no value", word);
	}
	return ok;
}

static bool take_tty(struct request *request, const char *value, struct error *err)
{
	static const char *const names[] = {
		[TTY_AUTO] = "auto", [TTY_NO] = "no", [TTY_YES] = "yes", [TTY_FORCE] = "force"};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (strcasecmp(value, names[i]) == 0) {
			request->tty = (enum tty_wish)i;
			return true;
		}
	}
	return error_set(err, ERROR_USAGE, "write auto, no, yes or force",
		"RequestTTY cannot be \"%s\"", value);
}

static bool is_named(const char *setting, const char *name)
{
	return strcspn(setting, BLANKS "=") == strlen(name) &&
		strncasecmp(setting, name, strlen(name)) == 0;
}

/* What concerns one session is dealt with here, and must not shape a login that others share. */
static bool take_setting(struct request *request, const char *typed, struct error *err)
{
	const char *setting = typed + strspn(typed, BLANKS);
	const char *value = setting + strcspn(setting, BLANKS "=");

	value += strspn(value, BLANKS "=");
	request->spec.no_agent = request->spec.no_agent || is_named(setting, "ForwardAgent");
	for (size_t i = 0; i < COUNT_OF(unsupported); i++)
		if (is_named(setting, unsupported[i].name))
			return strcasecmp(value, unsupported[i].off) == 0 ||
				refuse("", unsupported[i].name, unsupported[i].why, err);
	if (is_named(setting, "SendEnv") || is_named(setting, "SetEnv"))
		return take_variables(request, is_named(setting, "SetEnv"), value, err);
	if (is_named(setting, "RequestTTY"))
		return take_tty(request, value, err);
	if (is_named(setting, "RemoteCommand"))
		return strcasecmp(value, "none") == 0 ||
			refuse("", "RemoteCommand", "write the command after the host", err);
	strlist_add(&request->typed.ssh_args, "-o");
	strlist_add(&request->typed.ssh_args, setting);
	return true;
}

/* HOST:PORT, or [ADDRESS]:PORT. */
static bool take_target(struct request *request, const char *value, struct error *err)
{
	struct address address;
	const bool ok = address_parse(&address, value, err) && address.kind == ADDRESS_HOST &&
		address_parse_port(address.path, &request->spec.port);

	free(request->command);
	request->command = ok ? xstrdup(address.host) : NULL;
	address_free(&address);
	return ok ||
		error_set(err, ERROR_USAGE, "write -W HOST:PORT", "-W %s names no port of a host",
			value);
}

static bool take_option(
	struct request *request, const struct invocation_option *given, struct error *err)
{
	const char letter[] = {given->spec->letter, '\0'};

	if (text_starts_with(given->spec->help, REFUSED))
		return refuse("-", letter, given->spec->help + strlen(REFUSED), err);
	switch (letter[0]) {
	case 0:
		return error_set(err, ERROR_USAGE, "`ccsync run` takes that option",
			"ssh does not take --%s", given->spec->name);
	case 'o':
		return take_setting(request, given->value, err);
	case 'W':
		return take_target(request, given->value, err);
	case 'e':
		return strcmp(given->value, "none") == 0 || refuse("-", letter, NO_ESCAPE, err);
	case 't':
		request->tty = request->tty >= TTY_YES ? TTY_FORCE : TTY_YES;
		return true;
	case 'T':
		request->tty = TTY_NO;
		return true;
	default:
		break;
	}
	if (strchr(LOGIN_LETTERS, letter[0]) != NULL) {
		strlist_take(&request->typed.ssh_args, xasprintf("-%s", letter));
		if (given->value != NULL)
			strlist_add(&request->typed.ssh_args, given->value);
	}
	return true;
}

static bool wants_terminal(const struct request *request)
{
	const bool typing = !request->spec.no_input && isatty(STDIN_FILENO);

	if (request->spec.port != 0)
		return false;
	if (request->tty == TTY_YES && !typing)
		log_note("no terminal is asked for, since the input is not one; -tt forces it");
	if (request->tty == TTY_AUTO)
		return typing && request->command[0] == '\0';
	return request->tty == TTY_FORCE || (request->tty == TTY_YES && typing);
}

static bool read_request(struct request *request, const struct invocation *call, struct error *err)
{
	const struct strlist words = {
		.items = call->operands.items + 1, .count = call->operands.count - 1};

	for (size_t i = 0; i < call->options.count; i++)
		if (!take_option(request, &call->options.items[i], err))
			return false;
	if (request->command == NULL)
		request->command = strlist_join(&words, " ");
	request->typed.ssh_config = invocation_value(call, "config");
	request->spec.command = request->command;
	request->spec.variables = &request->variables;
	request->spec.subsystem = invocation_has(call, "subsystem");
	request->spec.no_input = invocation_has(call, "no-input");
	request->spec.no_agent = request->spec.no_agent || invocation_has(call, "no-agent");
	request->spec.terminal = wants_terminal(request);
	return !request->spec.subsystem || words.count > 0 ||
		error_set(err, ERROR_USAGE, "write its name after the host, as in -s HOST sftp",
			"-s needs a subsystem");
}

static bool read_host(struct address *address, const char *typed, struct error *err)
{
	if (!text_starts_with(typed, "ssh://")) {
		*address = (struct address){.kind = ADDRESS_HOST, .host = xstrdup(typed)};
		return true;
	}

	char *as_scp = xasprintf("scp%s", typed + strlen("ssh"));
	const bool ok = address_parse(address, as_scp, err) && address->path[0] == '\0';
	free(as_scp);
	return ok ||
		error_set(err, ERROR_USAGE, "write ssh://[USER@]HOST[:PORT]",
			"%s is not a valid URI", typed);
}

/* git runs this to learn whether the program takes ssh's options. */
static bool print_settings(const struct remote_options *options, struct error *err)
{
	struct strlist lines = {0};
	const bool ok = remote_settings(options, &lines, err);

	for (size_t i = 0; i < lines.count; i++)
		output_line("%s", lines.items[i]);
	strlist_free(&lines);
	return ok;
}

static int run(const struct invocation *call)
{
	struct request request = {0};
	struct address address = {0};
	struct endpoint host = {.address = &address};
	struct error err;
	int status = STATUS_OK;
	bool ok = read_request(&request, call, &err) &&
		read_host(&address, call->operands.items[0], &err) &&
		endpoint_select(&request.typed, &host, NULL, &err);

	if (ok && invocation_has(call, "print-config"))
		ok = print_settings(&host.destination.ssh, &err);
	else if (ok)
		ok = remote_open(&host.remote, &host.destination.ssh, &err) &&
			passthrough_run(host.remote, &request.spec, &status, &err);
	endpoint_close(&host);
	address_free(&address);
	endpoints_close(&request.typed);
	strlist_free(&request.variables);
	free(request.command);
	if (!ok)
		(void)output_error(&err);
	return ok ? status : call->command->failure_status;
}

static const struct command_option options[] = {
	{"login-name", 'l', "USER", "log in as this user"},
	{"port", 'p', "PORT", "connect to this port"},
	{"identity", 'i', "FILE", "log in with this key", ARGUMENT_LOCAL_PATH},
	{"config", 'F', "FILE", "read this ssh configuration", ARGUMENT_LOCAL_PATH},
	{"option", 'o', "OPTION", "set an option as in ssh_config"},
	{"jump", 'J', "HOST", "connect through this host", ARGUMENT_HOST},
	{"tty", 't', NULL, "ask for a terminal; given twice, even if the input is not one"},
	{"no-tty", 'T', NULL, "ask for no terminal"},
	{"no-input", 'n', NULL, "read no input"},
	{"subsystem", 's', NULL, "COMMAND names a subsystem, such as sftp"},
	{"stdio", 'W', "HOST:PORT",
		"join the input and output to this port, as a ProxyCommand does"},
	{"print-config", 'G', NULL, "print ssh's settings for the host, and do not connect"},
	{"version", 'V', NULL, "show ccsync's version"},
	{"no-agent", 'a', NULL, "do not forward your agent"},
	{"no-x11", 'x', NULL, "accepted: " NO_X11},
	{"escape", 'e', "none", "accepted: " NO_ESCAPE},
	{"ipv4", '4', NULL, "use IPv4 only"},
	{"ipv6", '6', NULL, "use IPv6 only"},
	{"bind-address", 'b', "ADDRESS", "connect from this address"},
	{"bind-interface", 'B', "NAME", "connect from this interface"},
	{"cipher", 'c', "CIPHER", "ask for this cipher"},
	{"mac", 'm', "MAC", "ask for this message authentication code"},
	{"compress", 'C', NULL, "compress, if this command logs in through the system's ssh"},
	{"pkcs11", 'I', "LIBRARY", "log in with this token", ARGUMENT_LOCAL_PATH},
	{"delegate", 'K', NULL, "log in with Kerberos, and pass the ticket on"},
	{"no-delegate", 'k', NULL, "do not pass a Kerberos ticket on"},
	{"local-forward", 'L', "PORTS", REFUSED USE_FORWARD},
	{"dynamic-forward", 'D', "PORT", REFUSED USE_FORWARD},
	{"gateway", 'g', NULL, REFUSED USE_FORWARD},
	{"remote-forward", 'R', "PORTS", REFUSED NO_TUNNEL},
	{"tunnel", 'w', "DEVICE", REFUSED NO_TUNNEL},
	{"agent", 'A', NULL, REFUSED LOGIN_DECIDES},
	{"x11", 'X', NULL, REFUSED NO_X11},
	{"trusted-x11", 'Y', NULL, REFUSED NO_X11},
	{"background", 'f', NULL, REFUSED NO_BACKGROUND},
	{"no-command", 'N', NULL, REFUSED KEPT_LOGIN},
	{"master", 'M', NULL, REFUSED KEPT_LOGIN},
	{"control-path", 'S', "PATH", REFUSED KEPT_LOGIN},
	{"control", 'O', "COMMAND", REFUSED KEPT_LOGIN},
	{"log-file", 'E', "FILE", REFUSED "messages go to standard error"},
	{"syslog", 'y', NULL, REFUSED "messages go to standard error"},
	{"tag", 'P', "TAG", REFUSED "write -o Tag=TAG"},
	{"query", 'Q', "WHAT", REFUSED "it describes ssh itself"},
	{0},
};

const struct command command_ssh = {
	.name = "ssh",
	.operands = "HOST [COMMAND...]",
	.summary = "stand in for ssh, so that git, rsync and sftp share the login",
	.description =
		"Takes ssh's operands and options, and runs COMMAND over the kept login, so that "
		"other programs need no second factor. HOST is one of the project's remotes, an "
		"ssh alias or [USER@]HOST. Where a program wants one word, write `ccsync-ssh`.\n\n"
		"As with ssh, the words are joined and read by the shell in the home folder, every "
		"byte passes unchanged, and the exit status is the command's, or 255 if ssh itself "
		"fails. Options about the login count only when one has to be made.",
	.options = options,
	.examples =
		(const struct command_example[]){
			{"ccsync ssh narval 'tar -c runs' > runs.tar", "run a line of shell"},
			{"export GIT_SSH_COMMAND=ccsync-ssh", "have git use the login"},
			{"rsync -a -e ccsync-ssh narval:runs .", "the same for rsync"},
			{"sftp -S ccsync-ssh narval", "and for sftp"},
			{0},
		},
	.min_operands = 1,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_HOST,
	.style = PARSE_HOST_THEN_COMMAND,
	.failure_status = PASSTHROUGH_NO_STATUS,
	.run = run,
};

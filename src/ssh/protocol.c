/* The larger structures that pass between commands and keepers. */
#include "ssh/protocol.h"

/* NULL is written as the empty text. */
static bool read_optional(struct reader *r, const char **text)
{
	if (!reader_text(r, text))
		return false;
	if (**text == '\0')
		*text = NULL;
	return true;
}

void protocol_write_options(struct buf *b, const struct ssh_options *options)
{
	buf_text(b, options->host);
	buf_text(b, options->label);
	buf_text(b, options->config);
	buf_u8(b, (uint8_t)options->transport);
	buf_u8(b, (uint8_t)options->login);
	buf_u32(b, options->idle_seconds);
	buf_u32(b, (uint32_t)options->args.count);
	for (size_t i = 0; i < options->args.count; i++)
		buf_text(b, options->args.items[i]);
}

bool protocol_read_options(struct reader *r, struct ssh_options *options)
{
	const char *host = NULL, *label = NULL, *config = NULL, *argument = NULL;
	uint8_t transport = 0, login = 0;
	uint32_t count = 0;

	if (!reader_text(r, &host) || !reader_text(r, &label) || !read_optional(r, &config) ||
		!reader_below(r, SSH_TRANSPORT_SYSTEM + 1, &transport) ||
		!reader_below(r, SSH_LOGIN_NEVER + 1, &login) ||
		!reader_u32(r, &options->idle_seconds) || !reader_u32(r, &count))
		return false;
	options->host = xstrdup(host);
	options->label = xstrdup(label);
	options->config = config != NULL ? xstrdup(config) : NULL;
	options->transport = (enum ssh_transport)transport;
	options->login = (enum ssh_login)login;
	while (options->args.count < count && reader_text(r, &argument))
		strlist_add(&options->args, argument);
	return options->args.count == count;
}

void protocol_write_request(struct buf *b, const struct ssh_request *request)
{
	buf_text(b, request->command);
	buf_u8(b, request->subsystem);
	buf_u8(b, request->no_wait);
	buf_text(b, request->tag);
	buf_text(b, request->terminal);
	buf_u32(b, request->columns);
	buf_u32(b, request->rows);
	buf_u32(b, request->port);
	buf_u8(b, request->no_agent);
	buf_bytes(b, request->variables.next, request->variables.left);
}

bool protocol_read_request(struct reader *r, struct ssh_request *request)
{
	uint8_t subsystem = 0, no_wait = 0, no_agent = 0;
	uint32_t port = 0;
	const bool ok = reader_text(r, &request->command) && reader_u8(r, &subsystem) &&
		reader_u8(r, &no_wait) && read_optional(r, &request->tag) &&
		read_optional(r, &request->terminal) && reader_u32(r, &request->columns) &&
		reader_u32(r, &request->rows) && reader_u32(r, &port) && port <= UINT16_MAX &&
		reader_u8(r, &no_agent) && reader_bytes(r, &request->variables);

	request->subsystem = subsystem != 0;
	request->no_wait = no_wait != 0;
	request->port = (uint16_t)port;
	request->no_agent = no_agent != 0;
	return ok;
}

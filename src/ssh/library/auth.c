/* Proving who the user is: keys, keyboard-interactive and passwords, in as many steps as asked. */
#include "ssh/library/auth.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/text.h"
#include "ssh/library/hostkey.h"
#include "ssh/prompt.h"

#define USUAL_ORDER "publickey,keyboard-interactive,password"

enum { ANSWER_SECONDS = 180, PASSPHRASE_TRIES = 3, STEPS_MAX = 8, FEW_KEYS = 2 };

enum attempt {
	ATTEMPT_NOTHING, /* there was nothing to try, or nothing was accepted or asked */
	ATTEMPT_MADE,    /* libssh2 does not say whether it was wrong or only the first factor */
};

struct auth {
	struct library_session *session;
	const struct transport_login *login;
	const struct user_keys *keys;
	const char *user;
	size_t next_key;
	char *methods; /* that the server will take now; NULL until it is asked */
	bool asked;    /* the user answered a question of the server's */
};

static bool again(struct auth *a, int result)
{
	return result == LIBSSH2_ERROR_EAGAIN &&
		library_session_await(a->session, a->login->dialog, ANSWER_SECONDS);
}

static bool is_over(const struct auth *a)
{
	return a->session->broken || libssh2_userauth_authenticated(a->session->ssh) != 0;
}

/* Each time but the first, the server counts this as a failed try. */
static void ask_methods(struct auth *a)
{
	LIBSSH2_SESSION *ssh = a->session->ssh;
	const char *list = NULL;

	do
		list = libssh2_userauth_list(ssh, a->user, (unsigned)strlen(a->user));
	while (list == NULL && !is_over(a) && again(a, libssh2_session_last_errno(ssh)));
	free(a->methods);
	a->methods = xstrdup(list != NULL ? list : "");
}

static int offer(struct auth *a, const struct user_keys_entry *key, const char *passphrase)
{
	char *public = hostkey_text(reader_of(&key->public));
	int result = LIBSSH2_ERROR_FILE;

	if (public == NULL)
		return result;
	do
		result = key->in_agent != NULL
			? libssh2_agent_userauth(a->keys->agent, a->user, key->in_agent)
			: libssh2_userauth_publickey_frommemory(a->session->ssh, a->user,
				  strlen(a->user), public, strlen(public),
				  (const char *)key->private.data, key->private.len, passphrase);
	while (again(a, result));
	free(public);
	return result;
}

/* The server wants the key, but nothing was signed. It shares its code with a first factor. */
static bool could_not_sign(const struct auth *a, int result)
{
	return result == LIBSSH2_ERROR_PUBLICKEY_UNVERIFIED &&
		strstr(library_session_error(a->session), "Callback") != NULL;
}

/* The passphrase is asked for only once the server has shown interest in the key. */
static enum attempt try_key(struct auth *a, const struct user_keys_entry *key)
{
	const bool locked = key->in_agent == NULL && key->encrypted;
	int result = offer(a, key, "");

	for (int i = 0; locked && i < PASSPHRASE_TRIES && could_not_sign(a, result); i++) {
		char *question = xasprintf("Enter passphrase for key '%s': ", key->path);
		struct buf answer = {0};

		if (dialog_ask(a->login->dialog, DIALOG_PASSPHRASE, question, &answer) &&
			answer.len > 0)
			result = offer(a, key, buf_string(&answer));
		else
			i = PASSPHRASE_TRIES;
		prompt_forget(&answer);
		free(question);
	}
	return result == 0 ||
			(result == LIBSSH2_ERROR_PUBLICKEY_UNVERIFIED && !could_not_sign(a, result))
		? ATTEMPT_MADE
		: ATTEMPT_NOTHING;
}

static enum attempt try_keys(struct auth *a)
{
	while (a->next_key < a->keys->count && !is_over(a))
		if (try_key(a, &a->keys->items[a->next_key++]) == ATTEMPT_MADE)
			return ATTEMPT_MADE;
	return ATTEMPT_NOTHING;
}

/* Without an answer the connection is dropped: an empty one would count as a failed login. */
static bool ask(struct auth *a, enum dialog_question kind, const char *text, struct buf *answer)
{
	if (!a->session->broken && dialog_ask(a->login->dialog, kind, text, answer))
		a->asked = true;
	else
		a->session->broken = true;
	return !a->session->broken;
}

static void add_line(struct buf *text, const char *line, int len)
{
	if (len > 0)
		buf_printf(text, "%.*s%s", len, line, line[len - 1] == '\n' ? "" : "\n");
}

static void answer_round(const char *name, int name_len, const char *instruction,
	int instruction_len, int count, const LIBSSH2_USERAUTH_KBDINT_PROMPT *prompts,
	LIBSSH2_USERAUTH_KBDINT_RESPONSE *responses, void **context)
{
	struct auth *a = ((struct library_session *)*context)->auth;
	struct buf text = {0};

	add_line(&text, name, name_len);
	add_line(&text, instruction, instruction_len);
	if (count == 0)
		dialog_tell(a->login->dialog, buf_string(&text));
	for (int i = 0; i < count; i++) {
		struct buf answer = {0};

		buf_add(&text, prompts[i].text, prompts[i].length);
		(void)ask(a, prompts[i].echo != 0 ? DIALOG_VISIBLE : DIALOG_SECRET,
			buf_string(&text), &answer);
		responses[i].length = (unsigned)answer.len;
		responses[i].text = buf_detach(&answer);
		text.len = 0;
	}
	buf_free(&text);
}

static enum attempt try_interactive(struct auth *a)
{
	int result = 0;

	a->session->auth = a;
	do
		result = libssh2_userauth_keyboard_interactive_ex(
			a->session->ssh, a->user, (unsigned)strlen(a->user), answer_round);
	while (again(a, result));
	a->session->auth = NULL;
	return result == 0 || a->asked ? ATTEMPT_MADE : ATTEMPT_NOTHING;
}

static enum attempt try_password(struct auth *a)
{
	char *question = xasprintf(
		"%s@%s's password: ", a->user, ssh_config_get(a->login->config, "hostname"));
	struct buf answer = {0};

	if (ask(a, DIALOG_SECRET, question, &answer))
		while (again(a,
			libssh2_userauth_password_ex(a->session->ssh, a->user,
				(unsigned)strlen(a->user), buf_string(&answer),
				(unsigned)answer.len, NULL)))
			continue;
	prompt_forget(&answer);
	free(question);
	return ATTEMPT_MADE;
}

static const char *preferred_order(const struct ssh_config *config)
{
	return ssh_config_is_on(config, "preferredauthentications")
		? ssh_config_get(config, "preferredauthentications")
		: USUAL_ORDER;
}

static enum attempt try_method(struct auth *a, const char *method)
{
	const struct ssh_config *config = a->login->config;

	if (!ssh_list_has(a->methods, method) || is_over(a))
		return ATTEMPT_NOTHING;
	if (strcmp(method, "publickey") == 0)
		return try_keys(a);
	if (strcmp(method, "keyboard-interactive") == 0 &&
		ssh_config_is_on(config, "kbdinteractiveauthentication"))
		return try_interactive(a);
	if (strcmp(method, "password") == 0 && ssh_config_is_on(config, "passwordauthentication"))
		return try_password(a);
	return ATTEMPT_NOTHING;
}

/* One factor. False if there is no way on; an answer that was wrong is never asked for again. */
static bool take_step(struct auth *a)
{
	char *order = xstrdup(preferred_order(a->login->config)), *rest = order;
	char *before = xstrdup(a->methods);
	enum attempt attempt = ATTEMPT_NOTHING;

	a->asked = false;
	while (attempt == ATTEMPT_NOTHING && rest != NULL)
		attempt = try_method(a, strsep(&rest, ","));
	if (attempt == ATTEMPT_MADE && !is_over(a))
		ask_methods(a);

	const bool onward =
		attempt == ATTEMPT_MADE && (!a->asked || strcmp(before, a->methods) != 0);
	free(before);
	free(order);
	return onward;
}

/* Most logins start with a key that works, and need not spend a round trip on asking first. */
static void open_with_key(struct auth *a)
{
	const bool tried = a->keys->count > 0 && a->keys->count <= FEW_KEYS &&
		text_starts_with(preferred_order(a->login->config), "publickey");

	if (tried)
		(void)try_key(a, &a->keys->items[a->next_key++]);
	if (!is_over(a))
		ask_methods(a);
	/* The key may be wanted as a later factor. */
	if (a->methods != NULL && !ssh_list_has(a->methods, "publickey"))
		a->next_key = 0;
}

static bool explain(const struct auth *a, struct error *err)
{
	const char *label = a->login->options->label;

	if (a->session->timed_out)
		(void)error_set(err, ERROR_CONNECT, NULL,
			"cannot log in to %s: it did not answer for %d s", label, ANSWER_SECONDS);
	else if (a->asked)
		(void)error_set(err, ERROR_CONNECT, NULL,
			"cannot log in to %s as %s: the password or code was not accepted", label,
			a->user);
	else if (a->session->broken || a->methods == NULL || a->methods[0] == '\0')
		(void)error_set(err, ERROR_CONNECT, NULL,
			"cannot log in to %s as %s: it closed the connection", label, a->user);
	else
		(void)error_set(err, ERROR_CONNECT, NULL,
			"cannot log in to %s as %s: permission denied (it takes %s)%s%s", label,
			a->user, a->methods, a->keys->unusable != NULL ? "; " : "",
			a->keys->unusable != NULL ? a->keys->unusable : "");
	return error_hint(err, "check the user name and your access; see whether `ssh %s` works",
		a->login->options->host);
}

bool auth_log_in(struct library_session *session, const struct transport_login *login,
	const struct user_keys *keys, struct error *err)
{
	struct auth a = {.session = session,
		.login = login,
		.keys = keys,
		.user = ssh_config_get(login->config, "user")};

	open_with_key(&a);
	for (int i = 0; i < STEPS_MAX && !is_over(&a) && take_step(&a); i++)
		continue;

	const bool ok = libssh2_userauth_authenticated(session->ssh) != 0 || explain(&a, err);
	free(a.methods);
	return ok;
}

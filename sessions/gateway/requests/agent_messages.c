#include "sessions/gateway/requests/agent_messages.h"

#include "base/proc.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/config/settings.h"
#include "sessions/messages/inbox.h"
#include "sessions/messages/status_socket.h"

#define STEER "steer"
#define QUEUE "queue"

enum { SEND_TIMEOUT_MS = 60 * 1000 };

int agent_messages_serve_notify(const struct agent_socket_call *call, struct error *err)
{
	AUTO(agent_report) report = { 0 };

	if (agent_report_parse(call->fields, &report, err) < 0)
		return -1;
	return status_socket_report(call->gateway->session->space.dir, &report, err);
}

/* Read afresh, so that `allow` applies at once. */
static int require_peer(const struct gateway *gateway, const char *peer, struct error *err)
{
	auto_free char *word = text_shell_word(peer);
	AUTO(config) config = { 0 };

	if (session_settings(gateway->store, gateway->session, &config, err) < 0)
		return -1;
	VEC_EACH(rule, &config.sandbox.peers)
		if (str_eq(rule->text, peer))
			return 0;
	error_set(err, ERROR_FAILURE, "this session may not send messages to '%s'", peer);
	return err_hint(err, "The user can allow that, outside: sessions allow %s --peer %s",
			gateway->session->row.name, word);
}

/* The gateway has no database. In the session's folder, a name means one of its repository. */
static int send_on_host(const struct session *session, const char *peer, const char *text,
			bool steer, struct proc_result *result, struct error *err)
{
	auto_strv env = { 0 };
	auto_buf input = { 0 };

	strv_add_all(&env, proc_environ());
	strv_set_env(&env, MESSAGE_SENDER_VARIABLE, session->row.name);
	buf_add_str(&input, text);
	const struct proc_spec spec = { .argv = ARGV("/proc/self/exe", "send", peer,
						     steer ? "--steer" : NULL),
					.env = strv_argv(&env),
					.cwd = session->space.dir,
					.input = &input,
					.timeout_ms = SEND_TIMEOUT_MS };
	if (proc_run(&spec, result, err) < 0)
		return -1;
	if (!result->status)
		return 0;
	/* Its hints may name sessions that are none of this one's business. */
	char *rest = buf_str(&result->diagnostics);
	const char *cause = str_or(str_next(&rest, '\n'), "unknown cause");
	return err_set(err, "%s", str_or(str_after(cause, "sessions: "), cause));
}

int agent_messages_serve_send(const struct agent_socket_call *call, struct error *err)
{
	const char *const *fields = call->fields;
	AUTO(proc_result) result = { 0 };

	if (!fields[0] || !fields[1] || !str_in(fields[2], ARGV(STEER, QUEUE)))
		return err_set(err, "the message is malformed");
	if (require_peer(call->gateway, fields[0], err) < 0 ||
	    send_on_host(call->gateway->session, fields[0], fields[1], str_eq(fields[2], STEER),
			 &result, err) < 0)
		return -1;
	return wire_send(call->connection, AGENT_SOCKET_QUEUED,
			 ARGV(str_trim(buf_str(&result.out))), NULL, 0, err);
}

int agent_messages_notify(const struct agent_report *report, struct error *err)
{
	AUTO(wire_message) reply = { 0 };
	auto_strv fields = { 0 };

	agent_report_encode(report, &fields);
	auto_close int connection = agent_socket_call(AGENT_SOCKET_NOTIFY, strv_argv(&fields), err);
	return connection < 0 ? -1 : agent_socket_receive(connection, &reply, err);
}

int agent_messages_send(const char *peer, const char *text, bool steer, int64_t *id,
			struct error *err)
{
	AUTO(wire_message) reply = { 0 };

	if (inbox_check_text(text, err) < 0)
		return -1;
	auto_close int connection =
		agent_socket_call(AGENT_SOCKET_SEND, ARGV(peer, text, steer ? STEER : QUEUE), err);
	if (connection < 0 || agent_socket_receive(connection, &reply, err) < 0)
		return -1;
	if (reply.type != AGENT_SOCKET_QUEUED || !reply.fields.len ||
	    !str_to_int(*reply.fields.items, id))
		return err_set(err, "the gateway's answer is malformed");
	return 0;
}

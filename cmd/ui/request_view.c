#include "cmd/ui/request_view.h"

#include "base/buf.h"
#include "base/text.h"
#include "cmd/ui/output.h"

static const char *warning_for(const struct ask *ask)
{
	if (ask->outside)
		return "Files in the tree are the agent's, and it can still change them. Any "
		       "script, Makefile, hook or setting that the command uses there runs with "
		       "all your rights.";
	if (ask->command.len)
		return "The command shares the agent's tree and home, so the agent can steer it, "
		       "and keep what it reads.";
	return NULL;
}

static void add_word(struct buf *text, const char *label, const char *word)
{
	auto_free char *quoted = ask_quote(word);

	buf_format(text, "\n  %-9s%s", label, quoted);
}

static void add_rights(struct buf *text, const struct ask *ask)
{
	if (ask->domain) {
		add_word(text, "Domain:", ask->domain);
		buf_add_str(text, ", for the rest of this run");
	}
	if (ask->outside)
		buf_add_str(text, "\n  Outside: NO SANDBOX, on the host, with your files, network "
				  "and environment");
	VEC_EACH(path, &ask->read)
		add_word(text, "Read:", *path);
	VEC_EACH(path, &ask->write)
		add_word(text, "Write:", *path);
}

char *request_view_text(const struct session *session, const struct request *request)
{
	const struct ask *ask = &request->ask;
	auto_free char *reason = text_printable(ask->reason);
	auto_free char *repo = ask_quote(session->row.repo_path);
	auto_free char *command = ask_command_line(ask);
	struct buf text = { 0 };

	buf_format(&text, "Request %s from session %s of %s", request->id, session->row.name, repo);
	/* What the agent wrote freely comes first, so that it cannot push the rights off a screen.
	 */
	buf_format(&text, "\n  Reason:  (the agent's own claim, not checked) %s", reason);
	if (ask->command.len) {
		buf_format(&text, "\n  Command: %s", command);
		add_word(&text, "Folder:", ask->folder);
	}
	add_rights(&text, ask);
	if (warning_for(ask))
		buf_format(&text, "\n  Warning: %s", warning_for(ask));
	return buf_steal(&text);
}

void request_view_json(const struct session *session, const struct request *request, cJSON *object)
{
	const struct ask *ask = &request->ask;
	auto_free char *command = ask->command.len ? ask_command_line(ask) : NULL;

	json_add_string(object, "id", request->id);
	json_add_string(object, "session", session->row.name);
	json_add_int(object, "session_id", session->row.id);
	json_add_string(object, "repo", session->row.repo_path);
	json_add_time(object, "asked_at", request->asked_at);
	json_add_string(object, "domain", ask->domain);
	json_add_strings(object, "read", &ask->read);
	json_add_strings(object, "write", &ask->write);
	json_add_bool(object, "outside", ask->outside);
	json_add_string(object, "folder", ask->folder);
	json_add_strings(object, "command", &ask->command);
	json_add_string(object, "command_line", command);
	json_add_string(object, "claimed_reason", ask->reason);
	json_add_string(object, "warning", warning_for(ask));
}

void request_view_answer(const struct session *session, const struct request *request,
			 const char *answer, bool as_json)
{
	auto_json cJSON *result = json_object();

	request_view_json(session, request, result);
	json_add_string(result, "answer", answer);
	if (as_json)
		output_json(result);
	else
		output_line("Request %s is %s.", request->id, answer);
}

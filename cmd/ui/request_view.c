#include "cmd/ui/request_view.h"

#include "base/buf.h"
#include "base/text.h"
#include "cmd/ui/output.h"

static const char *warning_for(const struct request *request)
{
	if (request->outside)
		return "Files in the tree are the agent's, and it can still change them. Any "
		       "script, Makefile, hook or setting that the command uses there runs with "
		       "all your rights.";
	if (request->command.len)
		return "The command shares the agent's tree and home, so the agent can steer it, "
		       "and keep what it reads.";
	return NULL;
}

static void add_word(struct buf *text, const char *label, const char *word)
{
	auto_free char *quoted = request_quote(word);

	buf_format(text, "\n  %-9s%s", label, quoted);
}

static void add_rights(struct buf *text, const struct request *request)
{
	if (request->domain) {
		add_word(text, "Domain:", request->domain);
		buf_add_str(text, ", for the rest of this run");
	}
	if (request->outside)
		buf_add_str(text, "\n  Outside: NO SANDBOX, on the host, with your files, network "
				  "and environment");
	VEC_EACH(path, &request->read)
		add_word(text, "Read:", *path);
	VEC_EACH(path, &request->write)
		add_word(text, "Write:", *path);
}

char *request_view_text(const struct session *session, const struct open_request *waiting)
{
	const struct request *request = &waiting->request;
	auto_free char *reason = text_printable(request->reason);
	auto_free char *repo = request_quote(session->row.repo_path);
	auto_free char *command = request_command_line(request);
	struct buf text = { 0 };

	buf_format(&text, "Request %s from session %s of %s", waiting->id, session->row.name, repo);
	/* The agent's free text comes first, so that it cannot push the rights off the screen. */
	buf_format(&text, "\n  Reason:  (the agent's own claim, not checked) %s", reason);
	if (request->command.len) {
		buf_format(&text, "\n  Command: %s", command);
		add_word(&text, "Folder:", request->folder);
	}
	add_rights(&text, request);
	if (warning_for(request))
		buf_format(&text, "\n  Warning: %s", warning_for(request));
	return buf_steal(&text);
}

void request_view_json(const struct session *session, const struct open_request *waiting,
		       cJSON *object)
{
	const struct request *request = &waiting->request;
	auto_free char *command = request->command.len ? request_command_line(request) : NULL;

	json_add_string(object, "id", waiting->id);
	json_add_string(object, "session", session->row.name);
	json_add_int(object, "session_id", session->row.id);
	json_add_string(object, "repo", session->row.repo_path);
	json_add_time(object, "asked_at", waiting->asked_at);
	json_add_string(object, "domain", request->domain);
	json_add_strings(object, "read", &request->read);
	json_add_strings(object, "write", &request->write);
	json_add_bool(object, "outside", request->outside);
	json_add_string(object, "folder", request->folder);
	json_add_strings(object, "command", &request->command);
	json_add_string(object, "command_line", command);
	json_add_string(object, "claimed_reason", request->reason);
	json_add_string(object, "warning", warning_for(request));
}

void request_view_answer(const struct session *session, const struct open_request *waiting,
			 const char *answer, bool as_json)
{
	auto_json cJSON *result = json_object();

	request_view_json(session, waiting, result);
	json_add_string(result, "answer", answer);
	if (as_json)
		output_json(result);
	else
		output_line("Request %s is %s.", waiting->id, answer);
}

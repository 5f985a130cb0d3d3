#include "cmd/mcp/calls.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "cmd/cli/context.h"
#include "cmd/cli/listing.h"
#include "sessions/config/settings.h"

enum {
	MAX_RESULT_BYTES = 48 * 1024,
	MAX_JSON_BYTES = 4 * 1024 * 1024,
};

/* Of too much, the middle goes, since a verdict or a warning comes last. */
static void reply(const struct ticket *ticket, struct buf *text, bool is_error)
{
	const int half = MAX_RESULT_BYTES / 2;

	if (text->len <= MAX_RESULT_BYTES) {
		protocol_reply(ticket, text->len ? text->data : "There is nothing to show.",
			       is_error);
		return;
	}
	auto_free char *ends = str_format(
		"%.*s\n[The middle is left out, since a result is cut to %d KiB.]\n%s", half,
		text->data, MAX_RESULT_BYTES / 1024, text->data + text->len - half);
	protocol_reply(ticket, ends, is_error);
}

static void add_range(struct buf *text, int file, off_t start, off_t len)
{
	auto_free char *bytes = mem_alloc((size_t)len + 1);
	ssize_t got = pread(file, bytes, (size_t)len, start);

	for (ssize_t i = 0; i < got; i++)
		buf_add_char(text, (char)(bytes[i] ? bytes[i] : '?'));
}

/* Of a long file, only its two ends, each of `limit` bytes. */
static void add_file(struct buf *text, int file, off_t limit)
{
	off_t size = MAX(lseek(file, 0, SEEK_END), 0);
	off_t head = MIN(size, limit);
	off_t tail = MIN(size - head, limit);

	add_range(text, file, 0, head);
	add_range(text, file, size - tail, tail);
}

static bool adds_live(const struct tool *tool, const cJSON *arguments, const struct sessions *own)
{
	const struct session *named = roster_find(own, json_get_string(arguments, "name"));

	return tool->effect == TOOL_CREATES ||
	       (tool->effect == TOOL_SENDS && named && named->row.parked);
}

static int check_room(const struct calls *calls, const struct call *call,
		      const struct sessions *own, struct error *err)
{
	size_t starting = 0;

	if (calls->len == CALLS_MAX)
		return err_refuse(err, "%d calls are under way: let one end first", CALLS_MAX);
	for (const struct call *other = calls->items; other < calls->items + calls->len; other++) {
		if (call->tool->effect == TOOL_CHECKS && other->tool == call->tool)
			return err_refuse(err, "another `check` is under way: let it end first");
		starting += other->adds_live;
	}
	if (call->adds_live && roster_count_live(own) + starting >= calls->max_live)
		return err_refuse(err, "the limit of live sessions is %zu: `stop` one first",
				  calls->max_live);
	return 0;
}

static int check_sandbox(struct context *context, struct error *err)
{
	AUTO(config) config = { 0 };

	if (scope_find(&context->store, &context->scope, err) < 0 ||
	    settings_load(&context->store, context->scope.repo.path, NULL, &config, err) < 0)
		return -1;
	if (!config.sandbox.enabled.on)
		return err_refuse(err, "the user's settings turn the sandbox off, and this server "
				       "starts nothing without one");
	return 0;
}

static int reply_with_list(const struct ticket *ticket, const struct tool *tool,
			   const struct store *store, const struct sessions *own, struct error *err)
{
	AUTO(tree_users) users = { 0 };
	AUTO(listing) listing = { 0 };
	AUTO(args) args = { 0 };
	auto_buf text = { 0 };

	if (args_parse(tool->command, (const char *const[]){ NULL }, &args, err) < 0)
		return -1;
	status_scan(store, &users);
	VEC_EACH(session, own)
		listing_add_session(&listing, session,
				    session_status(store, session, &users, NULL));
	auto_free char *table = listing_render(&listing, &args);
	buf_add_str(&text, own->len ? table : "This server has no sessions. `new` starts one.");
	reply(ticket, &text, false);
	return 0;
}

static int start_child(struct call *call, const struct strv *argv, struct error *err)
{
	auto_close int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	auto_close int output = memfd_create("output", MFD_CLOEXEC);
	auto_close int diagnostics = memfd_create("diagnostics", MFD_CLOEXEC);
	const struct proc_spec spec = { .argv = strv_argv(argv),
					.env = proc_environ(),
					.has_no_terminal = true };

	if (null < 0 || output < 0 || diagnostics < 0)
		return err_sys(err, "cannot start a command");
	if (proc_start(&spec, (const int[]){ null, output, diagnostics }, &call->child, err) < 0)
		return -1;
	call->output = fd_steal(&output);
	call->diagnostics = fd_steal(&diagnostics);
	return 0;
}

static int start(struct calls *calls, const struct tool *tool, struct ticket *ticket,
		 const cJSON *arguments, struct error *err)
{
	bool makes_sandbox = tool->effect == TOOL_CREATES || tool->effect == TOOL_CHECKS;
	struct call call = { .tool = tool };
	AUTO(context) context = { 0 };
	AUTO(sessions) own = { 0 };
	auto_strv argv = { 0 };

	strv_add(&argv, "/proc/self/exe");
	if (context_open_store(&context, err) < 0 ||
	    roster_load(&calls->roster, &context.store, &own, err) < 0 ||
	    tool_command_line(tool, arguments, &own, &argv, err) < 0)
		return -1;
	if (tool->effect == TOOL_LISTS)
		return reply_with_list(ticket, tool, &context.store, &own, err);
	call.adds_live = adds_live(tool, arguments, &own);
	if (check_room(calls, &call, &own, err) < 0 ||
	    (makes_sandbox && check_sandbox(&context, err) < 0) ||
	    start_child(&call, &argv, err) < 0)
		return -1;
	call.ticket = *ticket;
	ticket->id = NULL;
	calls->items[calls->len++] = call;
	return 0;
}

void calls_begin(struct calls *calls, struct ticket *ticket, const cJSON *params)
{
	const struct tool *tool = tools_find(json_get_string(params, "name"));
	const cJSON *arguments = json_get_object(params, "arguments");
	const cJSON *given = json_get(params, "arguments");
	auto_error failure = { 0 };
	auto_buf text = { 0 };

	if (!tool) {
		protocol_refuse(ticket, FAULT_PARAMS, "there is no such tool");
	} else if (given && !arguments && !cJSON_IsNull(given)) {
		protocol_refuse(ticket, FAULT_PARAMS, "the arguments must be an object");
	} else if (start(calls, tool, ticket, arguments, &failure) < 0) {
		buf_add_str(&text, failure.message);
		reply(ticket, &text, true);
	}
}

static int enrol(struct roster *roster, const struct call *call, struct buf *text,
		 struct error *err)
{
	AUTO(context) context = { 0 };
	auto_json cJSON *session = NULL;
	auto_buf printed = { 0 };
	int64_t id = 0;

	add_file(&printed, call->output, MAX_JSON_BYTES);
	if (json_parse(buf_str(&printed), printed.len, &session, NULL) < 0 ||
	    !json_get_int(session, "id", &id))
		return err_set(err, "the command did not say which session it made");
	if (context_open_store(&context, err) < 0 ||
	    roster_add(roster, &context.store, id, err) < 0)
		return -1;
	buf_format(text, "Session %s is starting, on the branch %s.\n",
		   str_or(json_get_string(session, "name"), ""),
		   str_or(json_get_string(session, "branch"), ""));
	return 0;
}

static void call_free(struct call *call)
{
	ticket_free(&call->ticket);
	fd_close(&call->output);
	fd_close(&call->diagnostics);
}

void calls_finish(struct calls *calls, size_t index)
{
	AUTO(call) call = calls->items[index];
	auto_error failure = { 0 };
	auto_buf text = { 0 };
	int status = STATUS_FAILURE;

	calls->items[index] = calls->items[--calls->len];
	proc_finish(&call.child, false, &status, &failure);
	if (call.tool->effect == TOOL_CREATES && status == STATUS_OK)
		enrol(&calls->roster, &call, &text, &failure);
	else
		add_file(&text, call.output, MAX_RESULT_BYTES);
	add_file(&text, call.diagnostics, MAX_RESULT_BYTES);
	buf_add_str(&text, str_or(failure.message, ""));
	if (!call.is_cancelled)
		reply(&call.ticket, &text, status != STATUS_OK || failure.message);
}

static bool can_be_ended(const struct call *call)
{
	return call->tool->effect == TOOL_READS || call->tool->effect == TOOL_CHECKS;
}

static void cancel(struct call *call)
{
	call->is_cancelled = true;
	if (can_be_ended(call))
		kill(call->child.pid, SIGTERM);
}

void calls_cancel(struct calls *calls, const cJSON *id)
{
	for (size_t i = 0; i < calls->len; i++)
		if (ticket_has_id(&calls->items[i].ticket, id))
			cancel(&calls->items[i]);
}

void calls_wind_down(struct calls *calls)
{
	for (size_t i = 0; i < calls->len; i++)
		if (can_be_ended(&calls->items[i]))
			cancel(&calls->items[i]);
}

void calls_free(struct calls *calls)
{
	for (size_t i = 0; i < calls->len; i++)
		cancel(&calls->items[i]);
	while (calls->len)
		calls_finish(calls, 0);
	roster_free(&calls->roster);
}

#include "sessions/hosts/export.h"
#include "cmd/commands.h"
#include "cmd/context.h"
#include "cmd/fetch.h"
#include "sessions/hosts/talk.h"

static int export_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	size_t kept = 0;

	if (context_open(&context, err) < 0 ||
	    context_select(&context, &args->operands, false, &list, err) < 0)
		return -1;
	VEC_EACH(session, &list)
		if (args->operands.len || fetch_covers(session))
			list.items[kept++] = *session;
		else
			session_free(session);
	list.len = kept;
	return export_sessions(&context.store, &list, err);
}

const struct command cmd_export = {
	.name = TALK_COMMAND,
	.summary = "Serve the named sessions, or all, to another machine's `fetch --host`",
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ANY,
	.hidden = true,
	.run = export_run,
};

#include "sessions/ssh/export.h"
#include "base/str.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/cli/fetch_report.h"
#include "sessions/ssh/fetch_protocol.h"

/*
 * Of the sessions called `name`, or with NULL of all; returns whether there are any. Several
 * repositories may have one of that name, and only the receiver can tell which is its own.
 */
static bool add_ids(const struct sessions *known, const char *name, struct strv *ids)
{
	size_t before = ids->len;

	VEC_EACH(session, known)
		if (fetch_covers(session) && (!name || str_eq(name, session->row.name)))
			strv_format(ids, "%lld", (long long)session->row.id);
	return ids->len > before;
}

static int export_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(sessions) known = { 0 };
	AUTO(sessions) list = { 0 };
	auto_strv choice = { 0 };

	if (context_open(&context, err) < 0 ||
	    scope_sessions(&context.store, &context.scope, false, &known, err) < 0)
		return -1;
	if (!args->operands.len)
		add_ids(&known, NULL, &choice);
	VEC_EACH(name, &args->operands)
		if (!add_ids(&known, *name, &choice))
			strv_add(&choice, *name);
	if (choice.len && context_select(&context, &choice, false, &list, err) < 0)
		return -1;
	return export_sessions(&context.store, &list, err);
}

const struct command cmd_export = {
	.name = FETCH_PROTOCOL_COMMAND,
	.summary = "Serve the named sessions, or all, to another machine's `fetch --host`",
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ANY,
	.hidden = true,
	.run = export_run,
};

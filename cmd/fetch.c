#include "cmd/args.h"
#include "cmd/commands.h"
#include "cmd/context.h"
#include "cmd/output.h"
#include "sessions/sync.h"

enum {
	SHORT_OID = 12
};

static void add_json(cJSON *array, const struct session *session, const struct refs *mirrored)
{
	cJSON *object = json_add_object(array, NULL);

	json_add_string(object, "name", session->row.name);
	cJSON *refs = json_add_array(object, "refs");
	VEC_EACH(ref, mirrored) {
		cJSON *entry = json_add_object(refs, NULL);

		json_add_string(entry, "ref", ref->name);
		json_add_string(entry, "oid", ref->oid.hex);
	}
}

static int fetch_one(const struct store *store, const struct session *session, cJSON *array,
		     struct error *err)
{
	AUTO(refs) mirrored = { 0 };

	if (session_require_ready(session, err) < 0 ||
	    session_fetch(store, session, &mirrored, err) < 0)
		return -1;
	auto_free char *hold = session_sync_hold(session);
	if (hold)
		output_warning("the branch of '%s' waits: %s", session->row.name, hold);
	if (array) {
		add_json(array, session, &mirrored);
		return 0;
	}
	VEC_EACH(ref, &mirrored)
		output_line("%.*s %s", SHORT_OID, ref->oid.hex, ref->name);
	return 0;
}

static int fetch_run(const struct args *args, struct error *err)
{
	auto_json cJSON *array = args_has(args, "json") ? json_array() : NULL;
	bool all = args_has(args, "all");
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	int status = STATUS_OK;

	if (all == (args->operands.len > 0))
		return err_usage(err, "name the sessions to fetch, or give --all%s",
				 all ? ", not both" : "");
	if (context_open(&context, err) < 0 ||
	    context_select(&context, &args->operands, false, &list, err) < 0)
		return -1;
	VEC_EACH(session, &list) {
		auto_error failure = { 0 };

		if ((all && (session->row.state != STATE_READY || session->space.direct)) ||
		    fetch_one(&context.store, session, array, &failure) == 0)
			continue;
		output_error(&failure);
		status = STATUS_FAILURE;
	}
	if (array)
		output_json(array);
	return status;
}

const struct command cmd_fetch = {
	.name = "fetch",
	.summary = "Bring a session's commits into the repository",
	.description = "A branch B becomes refs/sandboxes/NAME/B. Tags, stash entries, a detached "
		       "HEAD and commits that only a reflog holds appear beside it as @tags/T, "
		       "@stash/N, @detached and @kept/OID. No other branch or tag changes.",
	.examples = ARGV(
		"sessions fetch fix-login && git merge sandboxes/fix-login/sessions/fix-login"),
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ANY,
	.options = OPTIONS(
		{ .name = "all", .letter = 'a', .help = "Every session of this repository" },
		OPTION_JSON),
	.run = fetch_run,
};

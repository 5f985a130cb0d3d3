#include "base/str.h"
#include "base/text.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/cli/fetch_report.h"
#include "cmd/ssh/fetch_host.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/output.h"

static void suggest_merge(const struct session *session, const struct refs *mirrored)
{
	auto_free char *name = str_format("%s%s", session->space.mirror, session->row.branch);
	auto_free char *word = text_shell_word(str_after(name, "refs/"));

	VEC_EACH(ref, mirrored)
		if (str_eq(ref->name, name) && !str_eq(ref->oid.hex, session->row.base_commit))
			output_hint("To merge them:", "git merge %s", word);
}

static int fetch_one(const struct store *store, const struct session *session, cJSON *array,
		     struct error *err)
{
	AUTO(refs) mirrored = { 0 };

	progress_show("Fetching", session->row.name, 0, 0);
	if (session_require_ready(session, err) < 0 ||
	    session_fetch(store, session, &mirrored, err) < 0)
		return -1;
	progress_clear();
	describe_warn_of_hold(session);
	fetch_report(array, session->row.name, &mirrored);
	if (!array && !session->space.linked && output_width())
		suggest_merge(session, &mirrored);
	return 0;
}

static int fetch_here(const struct args *args, struct error *err)
{
	auto_json cJSON *array = args_has(args, "json") ? json_array() : NULL;
	bool all = args_has(args, "all");
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	int status = STATUS_OK;

	if (fetch_check_choice(args, err) < 0 || context_open(&context, err) < 0 ||
	    context_select(&context, &args->operands, false, &list, err) < 0)
		return -1;
	VEC_EACH(session, &list) {
		auto_error failure = { 0 };

		if ((all && !fetch_covers(session)) ||
		    fetch_one(&context.store, session, array, &failure) == 0)
			continue;
		output_error(&failure);
		status = STATUS_FAILURE;
	}
	if (array)
		output_json(array);
	return status;
}

static int fetch_run(const struct args *args, struct error *err)
{
	AUTO(target_hosts) where = { 0 };

	if (target_hosts_add_given(&where, args, err) < 0)
		return -1;
	return target_hosts_is_here(&where) ? fetch_here(args, err) : fetch_host(&where, args, err);
}

const struct command cmd_fetch = {
	.name = "fetch",
	.summary = "Bring a session's commits into the repository",
	.description = "A branch B becomes refs/sandboxes/NAME/B. Tags, stash entries, a detached "
		       "HEAD and commits that only a reflog holds appear beside it as @tags/T, "
		       "@stash/N, @detached and @kept/OID. No other branch or tag changes.\n"
		       "With --host, they come from that machine into the repository here, below "
		       "refs/sandboxes/NAME@HOST/.",
	.examples =
		ARGV("sessions fetch fix-login && git merge sandboxes/fix-login/sessions/fix-login",
		     "sessions fetch --host build-box fix-login"),
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ANY,
	.options = OPTIONS(
		{ .name = "all", .letter = 'a', .help = "Every session of this repository" },
		{ .name = "host", .value = VALUE_HOST, .help = "From this machine, through ssh" },
		OPTION_JSON),
	.run = fetch_run,
};

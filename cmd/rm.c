#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/advice.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/outcomes.h"
#include "cmd/ui/output.h"
#include "sessions/cleanup/rm.h"

static int refuse(const struct assessment *result, struct error *err)
{
	const char *name = result->session->row.name;
	auto_free char *remedy = advice_remedy(result->verdict, name);

	error_set(err, ERROR_REFUSED, "session '%s' stays: %s", name, assessment_detail(result));
	if (remedy)
		error_append(err, "%s", remedy);
	if (result->verdict != KEEP_UNREADABLE)
		return -1;
	auto_free char *folder = text_shell_word(result->session->space.dir);
	if (strstr(assessment_detail(result), strerror(EACCES)))
		error_append(err, "to take over another user's files: sudo chown -Rh %u %s",
			     geteuid(), folder);
	else
		error_append(err, "or look for damage: sessions doctor");
	error_append(err, "or destroy it unread: sessions rm --force --purge %s", name);
	return -1;
}

static int report(const struct args *args, const struct outcomes *outcomes, bool with_repo)
{
	bool json = args_has(args, "json");

	VEC_EACH(outcome, outcomes) {
		const char *name = outcome->assessment->session->row.name;
		auto_free char *freed =
			describe_size(outcome->bytes, outcome->assessment->session->shares_blocks);
		auto_error failure = { 0 };

		if (outcome->action == ACTION_KEPT && refuse(outcome->assessment, &failure) < 0)
			output_error(&failure);
		else if (outcome->action == ACTION_PURGED && !json)
			output_line("Purged %s and freed %s.", name, freed);
		else if (outcome->assessment->session->space.direct && !json)
			output_line("Removed %s; your checkout is as it was.", name);
		else if (!json)
			output_line("Removed %s and freed %s.", name, freed);
		if (!json)
			outcome_print_losses(outcome, with_repo, false);
	}
	if (json)
		outcomes_print_json(outcomes);
	else
		advice_print_undo(outcomes, with_repo);
	return outcomes_count(outcomes, ACTION_KEPT) ? STATUS_REFUSED : STATUS_OK;
}

static int check_usage(const struct args *args, struct error *err)
{
	bool by_age = args_has(args, "idle");

	if (by_age && (!args_has(args, "purge") || args->operands.len))
		return err_usage(err, "--idle purges the sessions that were removed that long ago: "
				      "use it with --purge, and with no NAME");
	if (!by_age && args_has(args, "all"))
		return err_usage(err, "--all only widens --purge --idle AGE to every repository");
	if (!by_age && !args->operands.len) {
		error_set(err, ERROR_USAGE, "NAME is missing");
		args_append_usage(args, err);
		return -1;
	}
	if (args_has(args, "purge") && !args_has(args, "yes") && !output_can_ask())
		return err_usage(err, "--purge cannot be undone, and there is no terminal to ask "
				      "on: add --yes");
	return 0;
}

static size_t list_doomed(const struct assessments *results)
{
	VEC_EACH(result, results) {
		const struct session_row *row = &result->session->row;
		auto_free char *size = units_size(row->size_bytes);

		output_note("  %s (id %lld, %s, %s)%s%s", row->name, (long long)row->id,
			    row->state == STATE_REMOVED ? "removed" : "present", size,
			    *assessment_detail(result) ? ": " : "", assessment_detail(result));
	}
	return results->len;
}

static bool is_approved(const struct args *args, const struct assessments *present,
			const struct assessments *removed)
{
	if (!args_has(args, "purge") || args_has(args, "yes"))
		return true;
	size_t count = list_doomed(present);
	count += list_doomed(removed);
	return !count ||
	       output_confirm("Delete %zu session%s for good, with saved commits, ignored "
			      "files and transcripts?",
			      count, plural(count));
}

static int rm_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(config) config = { 0 };
	AUTO(sessions) list = { 0 };
	AUTO(manual_removal)
	removal = { .force = args_has(args, "force"),
		    .purge = args_has(args, "purge"),
		    .removed_only = !args->operands.len,
		    .purge_age = args_number(args, "idle", 0),
		    .config = &config,
		    .progress = progress_show };
	AUTO(outcomes) outcomes = { 0 };

	if (check_usage(args, err) < 0 || config_load(&config, err) < 0 ||
	    context_open(&context, err) < 0 ||
	    context_select(&context, &args->operands, args_has(args, "all"), &list, err) < 0 ||
	    manual_removal_assess(&context.store, &list, &removal, err) < 0)
		return -1;
	if (removal.removed_only && !removal.removed.len)
		output_note("No session was removed that long ago.");
	if (!is_approved(args, &removal.present, &removal.removed)) {
		output_note("Nothing was purged.");
		return STATUS_OK;
	}
	manual_removal_act(&context.store, &removal, &outcomes);
	progress_clear();
	return report(args, &outcomes, context_spans_repos(&context, false));
}

const struct command cmd_rm = {
	.name = "rm",
	.summary = "Remove sessions, merged or not",
	.description =
		"Refuses, with status 3, a session that is pinned or in use, has uncommitted "
		"work, or is a clone with unfetched commits. Commits stay in the repository, "
		"and ignored files and the home move to an archive, for `restore`. Of a --direct "
		"session, only the record and temp files go.",
	.examples = ARGV("sessions rm fix-login", "sessions rm --purge --idle 90d"),
	.operand = OPERAND_SESSION,
	.needs_name = true,
	.operand_count = OPERANDS_ANY,
	.options = OPTIONS(
		{ .name = "force",
		  .letter = 'f',
		  .help = "Fetch, and archive uncommitted work, rather than refuse" },
		{ .name = "purge",
		  .help = "Delete the record, saved commits and archive too, for good; with "
			  "--force, also a session that cannot be read" },
		{ .name = "idle",
		  .value = VALUE_AGE,
		  .help = "With --purge and no NAME: all that were removed this long ago" },
		{ .name = "all", .letter = 'a', .help = "With --idle: cover every repository" },
		OPTION_YES, OPTION_JSON),
	.run = rm_run,
};

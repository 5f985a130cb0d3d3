#include "sessions/finish/land.h"

#include <stdio.h>

#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/advice.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/outcomes.h"
#include "sessions/cleanup/rm.h"
#include "sessions/run/tries.h"
#include "sessions/supervisor/client.h"

static void add_json(cJSON *array, const struct session *session, const struct landing *landing)
{
	cJSON *object = json_add_object(array, NULL);

	json_add_string(object, "name", session->row.name);
	json_add_string(object, "action", land_action_name(landing->action));
	json_add_string(object, "reason", land_reason_name(landing->reason));
	json_add_string(object, "detail", landing->detail);
	json_add_string(object, "output", landing->check.output);
	json_add_bool(object, "removed", landing->is_removed);
	json_add_int(object, "freed_bytes", landing->freed_bytes);
	describe_add_drops(object, &landing->dropped);
}

static void print_text(const struct land_queue *queue, const struct session *session,
		       const struct landing *landing)
{
	const char *name = session->row.name;
	auto_free char *freed = describe_size(landing->freed_bytes, session->shares_blocks);
	auto_free char *dropped = describe_drops(&landing->dropped);
	bool is_agents = landing->reason == LAND_CONFLICT || landing->reason == LAND_CHECK_FAILED;

	describe_print_output(landing->check.output);
	if (landing->action == LAND_KEPT)
		output_line("Kept %s (%s): %s", name, land_reason_name(landing->reason),
			    landing->detail);
	else
		output_line("%s %s: %s.", landing->action == LAND_LANDED ? "Landed" : "Would land",
			    name, landing->detail);
	if (landing->is_removed)
		output_line("Removed it and freed %s. To have it back: sessions restore %s", freed,
			    name);
	if (*dropped)
		output_line("Dropped: %s", dropped);
	if (is_agents && queue->asks_agent && !queue->is_dry)
		describe_note_asked(session);
	else if (is_agents)
		output_hint("To hand that to its agent:", "sessions land %s --ask-agent", name);
}

static int remove_tries(struct store *store, struct sessions *tries, struct error *err)
{
	AUTO(config) config = { 0 };
	AUTO(manual_removal) removal = { .force = true,
					 .config = &config,
					 .progress = progress_show };
	AUTO(outcomes) outcomes = { 0 };

	VEC_EACH(try, tries)
		if (client_stop(store, try, &(bool){ false }, err) < 0)
			return -1;
	if (config_load(&config, err) < 0 || manual_removal_assess(store, tries, &removal, err) < 0)
		return -1;
	manual_removal_act(store, &removal, &outcomes);
	progress_clear();
	outcomes_print_table(&outcomes, false, false);
	advice_print_undo(&outcomes, false);
	return 0;
}

/* Not those that are pinned, nor those that were named beside it. */
static int offer_to_remove_tries(struct store *store, const struct session *landed,
				 const struct sessions *named, bool may_ask, struct error *err)
{
	AUTO(sessions) tries = { 0 };
	auto_strv names = { 0 };

	if (tries_find(store, landed->row.repo_id, landed->row.try_of, &tries, err) < 0)
		return -1;
	for (size_t i = tries.len; i--;) {
		bool is_spared = tries.items[i].row.pinned;

		VEC_EACH(session, named)
			is_spared = is_spared || session->row.id == tries.items[i].row.id;
		if (is_spared) {
			session_free(&tries.items[i]);
			tries.items[i] = tries.items[--tries.len];
		}
	}
	VEC_EACH(try, &tries)
		strv_add(&names, try->row.name);
	strv_sort(&names);
	auto_free char *text = strv_join(&names, " ");
	if (!tries.len)
		return 0;
	if (may_ask && output_confirm("Stop and remove the other tries, restorably: %s?", text))
		return remove_tries(store, &tries, err);
	output_hint("To remove the other tries, restorably:",
		    "sessions stop %s && sessions rm --force %s", text, text);
	return 0;
}

static int land_run(const struct args *args, struct error *err)
{
	AUTO(land_queue) queue = { .into = args_text(args, "into"),
				   .commit = args_text(args, "commit"),
				   .squashes = args_has(args, "squash"),
				   .keeps = args_has(args, "keep"),
				   .skips_checks = args_has(args, "no-check"),
				   .asks_agent = args_has(args, "ask-agent"),
				   .is_dry = args_has(args, "dry-run"),
				   .progress = progress_show,
				   .warn = describe_warn_of_risks };
	auto_json cJSON *object = json_object();
	cJSON *array = json_add_array(object, "sessions");
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	auto_strv offered = { 0 };
	int status = STATUS_OK;

	if (context_open(&context, err) < 0 ||
	    context_select(&context, &args->operands, false, &list, err) < 0)
		return -1;
	VEC_EACH(session, &list) {
		AUTO(landing) landing = { 0 };
		auto_error failure = { 0 };

		if (land_session(&context.store, &queue, session, &landing, &failure) < 0) {
			output_error(&failure);
			status = failure.kind == ERROR_REFUSED && status != STATUS_FAILURE
					 ? STATUS_REFUSED
					 : STATUS_FAILURE;
			continue;
		}
		progress_clear();
		if (args_has(args, "json"))
			add_json(array, session, &landing);
		else
			print_text(&queue, session, &landing);
		fflush(stdout);
		if (landing.action == LAND_KEPT && status == STATUS_OK)
			status = STATUS_REFUSED;
		if (landing.action != LAND_LANDED || !session->row.try_of ||
		    strv_has(&offered, session->row.try_of))
			continue;
		strv_add(&offered, session->row.try_of);
		if (offer_to_remove_tries(&context.store, session, &list, !args_has(args, "json"),
					  &failure) < 0)
			output_error(&failure);
	}
	if (args_has(args, "json"))
		output_json(object);
	return status;
}

const struct command cmd_land = {
	.name = "land",
	.summary = "Rebase, check and merge sessions into their base, one after the other",
	.description = "Each is rebased on the base's tip in a tree aside, and the `check` "
		       "commands run on the result, confined. Only then does the base move. "
		       "Your checkout follows if nothing of yours is in the way. The session is "
		       "then removed, restorably. The status is 3 if any was kept.",
	.examples = ARGV("sessions land fix-login docs",
			 "sessions land fix-login --squash --commit 'Fix the login page'"),
	.operand = OPERAND_SESSION,
	.needs_name = true,
	.operand_count = OPERANDS_ONE_OR_MORE,
	.options = OPTIONS(
		{ .name = "squash", .help = "Land each session as one commit" },
		{ .name = "commit",
		  .value = VALUE_TEXT,
		  .value_name = "MESSAGE",
		  .help = "Commit uncommitted work first" },
		{ .name = "into",
		  .value = VALUE_BRANCH,
		  .help = "Land in this branch, instead of the base" },
		{ .name = "keep", .help = "Do not remove the session" },
		{ .name = "no-check", .help = "Run no checks" },
		{ .name = "ask-agent", .help = "Queue a conflict or a failed check for the agent" },
		{ .name = "dry-run", .help = "Only say what would land; no checks run" },
		OPTION_JSON),
	.run = land_run,
};

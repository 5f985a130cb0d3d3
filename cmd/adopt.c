#include "sessions/lifecycle/adopt.h"

#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/output.h"

static const struct {
	const char *key, *words;
} outcomes[] = {
	[ADOPTION_NEW] = { "adopted", "Adopted" },
	[ADOPTION_TAKEN_BACK] = { "taken_back", "Took back" },
	[ADOPTION_NEEDLESS] = { "already", "Already a session:" },
};

static void report(const struct store *store, const struct session *session, enum adoption outcome,
		   cJSON *array)
{
	if (!array) {
		output_line("%s '%s' at %s%s", outcomes[outcome].words, session->row.name,
			    session->row.tree,
			    session->row.state == STATE_REMOVED ? " (removed)" : "");
		return;
	}
	cJSON *object = json_add_object(array, NULL);
	describe_json_now(object, store, session);
	json_add_string(object, "action", outcomes[outcome].key);
}

static int choose_paths(const struct args *args, struct context *context, struct strv *paths,
			struct error *err)
{
	if (!args_has(args, "all")) {
		strv_add_all(paths, args->operands.len ? strv_argv(&args->operands) : ARGV("."));
		return context_open_store(context, err);
	}
	if (args->operands.len)
		return err_usage(err, "name the worktrees to adopt, or give --all, not both");
	if (context_open(context, err) < 0)
		return -1;
	return adopt_candidates(&context->store, &context->scope, paths, err);
}

static int adopt_run(const struct args *args, struct error *err)
{
	auto_json cJSON *array = args_has(args, "json") ? json_array() : NULL;
	AUTO(context) context = { 0 };
	auto_strv paths = { 0 };
	int status = STATUS_OK;

	if (choose_paths(args, &context, &paths, err) < 0)
		return -1;
	VEC_EACH(path, &paths) {
		enum adoption outcome = ADOPTION_NEW;
		AUTO(session) session = { 0 };
		auto_error failure = { 0 };

		progress_show("Adopting", *path, (size_t)(path - paths.items), paths.len);
		if (adopt_path(&context.store, *path, !args_has(args, "no-sandbox"), &session,
			       &outcome, &failure) == 0) {
			report(&context.store, &session, outcome, array);
			continue;
		}
		output_error(&failure);
		status = STATUS_FAILURE;
	}
	if (array)
		output_json(array);
	else if (!paths.len)
		output_note("There is nothing to adopt.");
	return status;
}

const struct command cmd_adopt = {
	.name = "adopt",
	.summary = "Take over worktrees that other tools made",
	.description =
		"A linked worktree becomes a session where it stands, named after its folder. "
		"It is then measured, cleaned up and restored like any other, but its branch "
		"is never deleted. With no PATH, it is the worktree that you are in.\n"
		"A session's folder in the store that has lost its record gets it back.",
	.examples = ARGV("sessions adopt ../app-fix-login",
			 "sessions adopt --all && sessions cleanup --dry-run"),
	.operand = OPERAND_PATH,
	.operand_count = OPERANDS_ANY,
	.options = OPTIONS(
		{ .name = "all",
		  .letter = 'a',
		  .help = "Every linked worktree and lost session of this repository" },
		{ .name = "no-sandbox", .help = "Trust the worktrees, and never confine them" },
		OPTION_JSON),
	.run = adopt_run,
};

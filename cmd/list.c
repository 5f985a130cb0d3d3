#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/str.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/cli/listing.h"
#include "cmd/ssh/list_hosts.h"
#include "cmd/ui/advice.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/output.h"
#include "sessions/cleanup/assess.h"
#include "sessions/store/measure.h"
#include "sessions/store/orphans.h"
#include "sessions/work/outlook.h"

enum { WATCH_INTERVAL_MS = 500 };

static int refresh(struct store *store, struct config *config, struct sessions *list,
		   struct error *err)
{
	AUTO(assessments) results = { 0 };
	size_t done = 0;

	if (config_load(config, err) < 0)
		return -1;
	assess(store, list,
	       &(struct assess_request){ .fetch = FETCH_PRETEND,
					 .config = config,
					 .progress = progress_show,
					 .with_checks = true,
					 .thorough = true },
	       &results);
	VEC_EACH(result, &results) {
		const char *fault = str_or(result->details[KEEP_UNREADABLE],
					   result->details[KEEP_FORGE_UNKNOWN]);

		if (fault)
			output_warning("%s: %s", result->session->row.name, fault);
	}
	VEC_EACH(session, list) {
		progress_show("Measuring", session->row.name, done++, list->len);
		if (session_measure(store, session, err) < 0)
			return -1;
	}
	progress_show("Comparing", "the sessions", 0, 0);
	outlook_refresh(store, list);
	VEC_EACH(session, list)
		session_load(store, session->row.id, session, NULL);
	progress_clear();
	return 0;
}

static bool is_wanted(const struct args *args, const struct session *session, enum status status)
{
	auto_strv statuses = { 0 };
	time_t idle = time(NULL) - session->row.last_active_at;

	args_list(args, "status", &statuses);
	if (statuses.len ? !strv_has(&statuses, status_names[status])
			 : args_has(args, "removed") != (status == SESSION_REMOVED))
		return false;
	return !args_has(args, "idle") ||
	       (!status_protects(status) && idle >= args_number(args, "idle", 0));
}

static void select_rows(const struct context *context, const struct args *args,
			const struct sessions *list, struct listing *listing)
{
	AUTO(tree_users) users = { 0 };

	listing->with_repo = context_spans_repos(context, args_has(args, "all"));
	if (list->len)
		status_scan(&context->store, &users);
	VEC_EACH(session, list) {
		enum status status = session_status(&context->store, session, &users, NULL);

		if (session->row.state != STATE_CREATING && is_wanted(args, session, status))
			listing_add_session(listing, session, status);
	}
}

static int show_change(struct context *context, const struct args *args, char **shown,
		       struct error *err)
{
	struct scope *scope = &context->scope;
	AUTO(listing) listing = { 0 };
	AUTO(sessions) list = { 0 };

	if (scope_refresh(&context->store, scope, err) < 0 ||
	    scope_sessions(&context->store, scope, args_has(args, "all"), &list, err) < 0)
		return -1;
	sessions_measure_stale(&context->store, &list, NULL);
	select_rows(context, args, &list, &listing);
	auto_free char *frame = listing_render(&listing, args);
	return listing_show_change(args, frame, shown, err);
}

/* Until it is interrupted, or its reader has gone. */
static int watch(struct context *context, const struct args *args, struct error *err)
{
	struct pollfd hang_up = { .fd = STDOUT_FILENO };
	auto_free char *shown = NULL;

	do {
		if (show_change(context, args, &shown, err) < 0)
			return err->errnum == EPIPE ? STATUS_FAILURE : -1;
	} while (poll(&hang_up, 1, WATCH_INTERVAL_MS) <= 0);
	return STATUS_OK;
}

static bool has_orphans(struct store *store)
{
	AUTO(store_ids) ids = { 0 };

	return orphans_find(store, &ids, NULL) == 0 && ids.len;
}

static int list_here(const struct args *args, struct error *err)
{
	bool all = args_has(args, "all");
	AUTO(context) context = { 0 };
	AUTO(config) config = { 0 };
	AUTO(listing) listing = { 0 };
	AUTO(sessions) list = { 0 };

	if (context_open(&context, err) < 0 ||
	    scope_sessions(&context.store, &context.scope, all, &list, err) < 0 ||
	    (args_has(args, "refresh") && refresh(&context.store, &config, &list, err) < 0))
		return -1;
	sessions_measure_stale(&context.store, &list, progress_show);
	progress_clear();
	if (args_has(args, "watch"))
		return watch(&context, args, err);
	select_rows(&context, args, &list, &listing);
	auto_free char *text = listing_render(&listing, args);
	if (args_has(args, "json") || listing.len)
		fputs(text, stdout);
	else if (list.len)
		output_note("No sessions to show.%s",
			    args->given.len ? ""
					    : " 'sessions list --removed' has the removed ones.");
	else if (has_orphans(&context.store))
		output_note("No sessions are on record, but the store holds folders of some.\n"
			    "'sessions doctor' says how to take them back.");
	else
		output_note("No sessions yet. 'sessions new' starts one.%s",
			    context.scope.repo.common_dir ? "\nIf this repository has moved, "
							    "'sessions doctor' finds its sessions."
							  : "");
	describe_note_bound(context.store.shares_blocks && listing.len && !args_has(args, "json"));
	if (!args_has(args, "json"))
		suggest_cleanup(&context.store);
	return STATUS_OK;
}

static int list_run(const struct args *args, struct error *err)
{
	AUTO(target_hosts) where = { 0 };

	if (target_hosts_add_given(&where, args, err) < 0)
		return -1;
	if (where.hosts.len)
		return list_hosts(&where, args, err);
	if (args_has(args, "timeout"))
		return err_usage(err, "--timeout goes with 'list --host'");
	return list_here(args, err);
}

const struct command cmd_list = {
	.name = "list",
	.summary = "List sessions with their status and size",
	.description =
		"Sizes and pull requests are those last stored: at creation, at exit, and by "
		"--refresh. Outside a repository, every repository's sessions are listed.\n"
		"With --host, every repository's sessions on each named machine are joined in one "
		"list. A machine that does not answer gives a warning, and status 1.",
	.examples = ARGV("sessions list --host . --host build-box --status needs_input"),
	.options = OPTIONS(
		{ .name = "all", .letter = 'a', .help = "Cover every repository" },
		{ .name = "removed",
		  .excludes = ARGV("status"),
		  .help = "List the removed ones instead" },
		{ .name = "status",
		  .value = VALUE_CHOICE,
		  .value_name = "STATUS",
		  .choices = status_names,
		  .repeats = true,
		  .help = "Only those with this status" },
		{ .name = "idle", .value = VALUE_AGE, .help = "Only those unused for this long" },
		{ .name = "sort",
		  .value = VALUE_CHOICE,
		  .choices = ARGV("size", "name", "age"),
		  .help = "Largest first, by name, or longest idle first" },
		{ .name = "refresh", .help = "Measure and ask the forge now" },
		{ .name = "watch",
		  .help = "Keep it up to date; with --json, print a line at each change" },
		{ .name = "host",
		  .value = VALUE_HOST,
		  .repeats = true,
		  .help = "List this machine's, through ssh; '.' is the one you are on" },
		{ .name = "timeout",
		  .value = VALUE_AGE,
		  .help = "Wait this long for a machine: 10s, or with --refresh 5m" },
		OPTION_JSON),
	.run = list_run,
};

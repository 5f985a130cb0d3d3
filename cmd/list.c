#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/str.h"
#include "base/units.h"
#include "cmd/args.h"
#include "cmd/commands.h"
#include "cmd/context.h"
#include "cmd/describe.h"
#include "cmd/progress.h"
#include "cmd/suggest.h"
#include "cmd/table.h"
#include "sessions/cleanup/assess.h"
#include "sessions/measure.h"

#define CLEAR_SCREEN "\033[H\033[J"

enum {
	WATCH_INTERVAL_MS = 500
};

enum order {
	BY_SIZE,
	BY_NAME,
	BY_AGE,
	BY_ID
};

struct entry {
	const struct session *session;
	enum status status;
};

struct entries {
	struct entry *items;
	size_t len, cap;
};

static void entries_free(struct entries *entries)
{
	free(entries->items);
}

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
	progress_clear();
	return 0;
}

static bool is_wanted(const struct args *args, const struct entry *entry)
{
	auto_strv statuses = { 0 };
	time_t idle = time(NULL) - entry->session->row.last_active_at;

	args_list(args, "status", &statuses);
	if (statuses.len ? !strv_has(&statuses, status_names[entry->status])
			 : args_has(args, "removed") != (entry->status == SESSION_REMOVED))
		return false;
	return !args_has(args, "idle") ||
	       (!status_protects(entry->status) && idle >= args_number(args, "idle", 0));
}

static int compare_numbers(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static int compare(const void *left, const void *right, void *order)
{
	const struct session_row *a = &((const struct entry *)left)->session->row;
	const struct session_row *b = &((const struct entry *)right)->session->row;
	const int results[] = {
		[BY_SIZE] = compare_numbers(b->size_bytes, a->size_bytes),
		[BY_NAME] = strcmp(a->name, b->name),
		[BY_AGE] = compare_numbers(a->last_active_at, b->last_active_at),
		[BY_ID] = compare_numbers(a->id, b->id),
	};
	int result = results[*(enum order *)order];

	return result ? result : results[BY_ID];
}

static void select_entries(const struct store *store, const struct args *args,
			   const struct sessions *list, struct entries *entries)
{
	enum order order = (enum order)args_number(args, "sort", BY_ID);
	AUTO(tree_users) users = { 0 };

	if (list->len)
		status_scan(store, &users);
	VEC_EACH(session, list) {
		struct entry entry = { session, session_status(store, session, &users, NULL) };

		if (session->row.state != STATE_CREATING && is_wanted(args, &entry))
			*VEC_PUSH(entries) = entry;
	}
	if (entries->len)
		qsort_r(entries->items, entries->len, sizeof(*entries->items), compare, &order);
}

static char *render_json(const struct entries *entries)
{
	auto_json cJSON *array = json_array();

	VEC_EACH(entry, entries)
		describe_json(json_add_object(array, NULL), entry->session, entry->status);
	auto_free char *line = json_print(array);
	return str_format("%s\n", line);
}

static char *render_table(const struct entries *entries, bool with_repo)
{
	static const struct table_column columns[] = {
		{ "ID", .right = true },
		{ "NAME", .flexible = true },
		{ .title = "STATUS" },
		{ .title = "MODE" },
		{ "BRANCH", .flexible = true },
		{ "SIZE", .right = true },
		{ "IDLE", .right = true },
		{ .title = "PR" },
		{ "REPOSITORY", .flexible = true },
	};
	AUTO(table) table = TABLE(columns);

	table.column_count -= !with_repo;
	VEC_EACH(entry, entries) {
		const struct session_row *row = &entry->session->row;
		auto_free char *status = str_format("%s%s", status_names[entry->status],
						    row->pinned ? ", pinned" : "");

		table_add_owned(&table, str_format("%lld", (long long)row->id));
		table_add(&table, row->name);
		table_add_styled(&table, describe_status_style(entry->status), status);
		table_add(&table, session_mode_name(row->mode));
		table_add(&table, row->branch);
		table_add_owned(&table, units_size(row->size_bytes));
		table_add_owned(&table, status_protects(entry->status)
						? NULL
						: units_age(time(NULL) - row->last_active_at));
		table_add_owned(&table, describe_pr(entry->session));
		if (with_repo)
			table_add(&table, path_basename(row->repo_path));
	}
	return table_render(&table, output_width());
}

static char *render(const struct context *context, const struct args *args,
		    const struct entries *entries)
{
	if (args_has(args, "json"))
		return render_json(entries);
	return render_table(entries, context_spans_repos(context, args_has(args, "all")));
}

/* Prints the list unless it is the same as *shown, which it replaces. */
static int show_change(struct context *context, const struct args *args, char **shown,
		       struct error *err)
{
	struct scope *scope = &context->scope;
	AUTO(entries) entries = { 0 };
	AUTO(sessions) list = { 0 };

	if (scope_refresh(&context->store, scope, err) < 0 ||
	    scope_sessions(&context->store, scope, args_has(args, "all"), &list, err) < 0)
		return -1;
	select_entries(&context->store, args, &list, &entries);
	auto_free char *frame = render(context, args, &entries);
	if (str_eq(frame, *shown))
		return 0;
	if (!args_has(args, "json"))
		fputs(isatty(STDOUT_FILENO) ? CLEAR_SCREEN : *shown ? "\n" : "", stdout);
	fputs(frame, stdout);
	str_take(shown, STEAL(frame));
	return output_finish(err);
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

static int list_run(const struct args *args, struct error *err)
{
	bool all = args_has(args, "all");
	AUTO(context) context = { 0 };
	AUTO(config) config = { 0 };
	AUTO(entries) entries = { 0 };
	AUTO(sessions) list = { 0 };

	if (context_open(&context, err) < 0 ||
	    scope_sessions(&context.store, &context.scope, all, &list, err) < 0 ||
	    (args_has(args, "refresh") && refresh(&context.store, &config, &list, err) < 0))
		return -1;
	if (args_has(args, "watch"))
		return watch(&context, args, err);
	select_entries(&context.store, args, &list, &entries);
	auto_free char *text = render(&context, args, &entries);
	if (args_has(args, "json") || entries.len)
		fputs(text, stdout);
	else if (list.len)
		output_note("No sessions to show.%s",
			    args->given.len ? ""
					    : " 'sessions list --removed' has the removed ones.");
	else
		output_note("No sessions yet. 'sessions new' starts one.%s",
			    context.scope.repo.common_dir ? " If this repository has moved, "
							    "'sessions doctor' finds its sessions."
							  : "");
	describe_note_bound(context.store.shares_blocks && entries.len && !args_has(args, "json"));
	if (!args_has(args, "json"))
		suggest_cleanup(&context.store);
	return STATUS_OK;
}

const struct command cmd_list = {
	.name = "list",
	.summary = "List sessions with their status and size",
	.description =
		"Sizes and pull requests are those last stored: at creation, at exit, and by "
		"--refresh. Outside a repository, every repository's sessions are listed.",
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
		OPTION_JSON),
	.run = list_run,
};

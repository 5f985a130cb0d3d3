#include "base/str.h"
#include "base/units.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/advice.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/output.h"
#include "cmd/ui/table.h"
#include "sessions/cleanup/expire.h"
#include "sessions/store/locks.h"
#include "sessions/store/measure.h"
#include "sessions/work/outlook.h"
#include "sessions/work/sync.h"

/* The pointers are NULL for what a removed or unreadable session does not have. */
struct details {
	const struct session *session;
	enum status status;
	const struct assessment *assessment;
	const struct work_summary *work;
	const char *hold, *refused;
	const struct strv *unmerged;
	const struct drops *dropped; /* by its removal */
};

static void print_json(const struct details *details)
{
	auto_json cJSON *object = json_object();
	const struct work_summary *work = details->work;

	describe_json(object, details->session, details->status);
	json_add_string(object, "tip", work && oid_is_set(&work->tip) ? work->tip.hex : NULL);
	json_add_string(object, "current_branch", work ? work->branch : NULL);
	json_add_string(object, "hold", details->hold);
	json_add_strings(object, "unmerged", details->unmerged);
	describe_add_drops(object, details->dropped);
	describe_add_risks(object, work ? work : &(struct work_summary){ 0 });
	if (details->assessment) {
		cJSON *cleanup = json_add_object(object, "cleanup");
		enum verdict verdict = details->assessment->verdict;

		json_add_string(cleanup, "action",
				verdict_removes(verdict) ? "would_remove" : "kept");
		json_add_string(cleanup, "reason", verdict_name(verdict));
		json_add_string(cleanup, "detail", assessment_detail(details->assessment));
	} else {
		json_add_null(object, "cleanup");
	}
	output_json(object);
}

static void add_row(struct table *table, const char *label, char *owned)
{
	if (!owned)
		return;
	table_add_styled(table, STYLE_DIM, label);
	table_add_owned(table, owned);
}

static char *describe_time(time_t when)
{
	auto_free char *date = units_time(when);
	auto_free char *age = units_age(time(NULL) - when);

	return str_format("%s ago, at %s", age, date);
}

static char *describe_status(const struct details *details)
{
	const struct session_row *row = &details->session->row;
	auto_buf text = { 0 };

	buf_add_str(&text, status_names[details->status]);
	if (details->status == SESSION_FAILED && row->run == RUN_EXITED)
		buf_format(&text, " with status %d", row->exit_code);
	if (details->status == SESSION_FAILED && row->limit_hit)
		buf_format(&text, ", at its %s limit", row->limit_hit);
	if (details->status == SESSION_REMOVED)
		buf_format(&text, " (%s); to bring it back: sessions restore %s",
			   str_or(row->removal_reason, "unknown"), row->name);
	auto_free char *age = units_age(time(NULL) - row->wait.since);
	if (describe_is_waiting(row, details->status))
		buf_format(&text,
			   details->status == SESSION_ACTIVE ? ", finished %s ago" : " for %s",
			   age);
	if (details->status == SESSION_ACTIVE && row->wait.missed_message)
		buf_format(&text, ", with no sign of taking message %lld",
			   (long long)row->wait.missed_message);
	buf_add_str(&text, row->parked ? ", parked" : "");
	buf_add_str(&text, row->pinned ? ", pinned" : "");
	return buf_steal(&text);
}

static void add_git_rows(struct table *table, const struct details *details)
{
	const struct session_row *row = &details->session->row;
	const struct work_summary *work = details->work;
	auto_free char *pr =
		describe_pr(details->session->row.pr.number, details->session->row.pr.state);
	bool moved = work && !str_eq(work->branch, row->branch) && !work->operation;
	auto_strv conflicts = { 0 };

	add_row(table, "Branch",
		moved ? str_format("%s, now on %s", row->branch,
				   str_or(work->branch, "a detached HEAD"))
		      : str_dup(row->branch));
	add_row(table, "Base",
		work && row->outlook.is_known
			? str_format("%s, %lld ahead and %lld behind", row->base,
				     (long long)row->outlook.ahead, (long long)row->outlook.behind)
			: str_dup(row->base));
	add_row(table, "In progress", work ? str_dup(work->operation) : NULL);
	describe_conflicts(row, &conflicts);
	add_row(table, "Conflicts", work && conflicts.len ? describe_paths(&conflicts) : NULL);
	add_row(table, "Check", work ? str_dup(row->outlook.check) : NULL);
	add_row(table, "Changes", work ? describe_changes(work) : NULL);
	add_row(table, "Unfetched",
		work && work->unfetched ? advice_remedy(KEEP_UNFETCHED, row->name) : NULL);
	add_row(table, "Not merged",
		details->unmerged->len ? describe_paths(details->unmerged) : NULL);
	add_row(table, "Waiting", str_dup(details->hold));
	add_row(table, "Refused", str_dup(details->refused));
	add_row(table, "Pull request",
		pr ? str_format("%s, %s", pr, str_or(row->pr.url, "")) : NULL);
	add_row(table, "Its checks", str_dup(row->pr.checks));
	add_row(table, "Its review", str_dup(row->pr.review));
}

static void print_text(const struct details *details)
{
	static const struct table_column columns[] = { { 0 }, { .wraps = true } };
	const struct session_row *row = &details->session->row;
	const struct assessment *assessment = details->assessment;
	AUTO(table) table = TABLE(columns);

	add_row(&table, "Name", str_format("%s (id %lld)", row->name, (long long)row->id));
	add_row(&table, "Status", describe_status(details));
	add_row(&table, "Question", str_dup(describe_question(row, details->status)));
	add_row(&table, "Agent", str_dup(row->agent));
	add_row(&table, "Task", describe_task(row));
	add_row(&table, "Ports", describe_ports(details->session, details->status, true));
	add_row(&table, "Mode",
		str_format("%s%s", session_mode_name(row->mode),
			   row->sandboxed ? "" : ", no sandbox"));
	add_row(&table, "Repository", str_dup(row->repo_path));
	add_row(&table, "Path", str_dup(row->tree));
	add_git_rows(&table, details);
	add_row(&table, "Size", describe_size(row->size_bytes, details->session->shares_blocks));
	add_row(&table, "Uses", describe_consumption(consumption_of(details->session, true)));
	add_row(&table, "Dropped", details->dropped->len ? describe_drops(details->dropped) : NULL);
	add_row(&table, "Created", describe_time(row->created_at));
	add_row(&table, "Last used", describe_time(row->last_active_at));
	if (assessment)
		add_row(&table, "Cleanup",
			str_format("would %s it (%s): %s",
				   verdict_removes(assessment->verdict) ? "remove" : "keep",
				   verdict_name(assessment->verdict),
				   assessment_detail(assessment)));
	table_print(&table);
	if (details->work)
		describe_warn_of_risks(details->work);
}

static int show_run(const struct args *args, struct error *err)
{
	struct details details = { .status = SESSION_REMOVED };
	AUTO(assessments) results = { 0 };
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(config) config = { 0 };
	AUTO(work_summary) work = { 0 };
	auto_strv archived = { 0 };
	AUTO(drops) dropped = { 0 };

	if (config_load(&config, err) < 0 ||
	    context_open_session(&context, args_operand(args), &session, err) < 0)
		return -1;
	assess(&context.store, &(struct sessions){ .items = &session, .len = 1 },
	       &(struct assess_request){ .rules.landed = config.cleanup.landed,
					 .with_checks = true,
					 .fetch = FETCH_PRETEND,
					 .config = &config,
					 .progress = progress_show },
	       &results);
	progress_show("Comparing", session.row.name, 0, 0);
	if (results.len && !results.items->gone) {
		details.assessment = results.items;
		details.status = results.items->facts.status;
	}
	if (work_summary_take(&context.store, &session, false, &work, NULL) == 0)
		details.work = &work;
	if (session.row.state == STATE_READY &&
	    (session.row.size_is_stale || lock_is_held(&context.store, LOCK_LIVE, session.row.id)))
		session_measure(&context.store, &session, NULL);
	outlook_refresh(&context.store, &(struct sessions){ .items = &session, .len = 1 });
	if (session_load(&context.store, session.row.id, &session, err) < 0)
		return -1;
	progress_clear();
	auto_free char *hold = details.assessment ? session_sync_hold(&session) : NULL;
	auto_free char *refused = session_sync_refusals(&session);
	if (session.row.state == STATE_REMOVED)
		expire_describe(&session, &archived, &dropped);
	details.unmerged = details.work ? &work.unmerged : &archived;
	details.dropped = &dropped;
	details.refused = refused;
	details.session = &session;
	details.hold = hold;
	if (args_has(args, "json")) {
		print_json(&details);
		return STATUS_OK;
	}
	print_text(&details);
	return STATUS_OK;
}

const struct command cmd_show = {
	.name = "show",
	.summary = "Show a session's details, and what cleanup would do with it",
	.operand = OPERAND_SESSION,
	.options = OPTIONS(OPTION_JSON),
	.run = show_run,
};

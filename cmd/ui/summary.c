#include "cmd/ui/summary.h"

#include "base/str.h"
#include "cmd/ui/advice.h"
#include "cmd/ui/describe.h"
#include "sessions/pull_request/remotes.h"

static void print_next_steps(const struct session *session, const struct work_summary *work)
{
	const char *name = session->row.name;
	bool is_spent = work->untouched || session->space.direct;
	bool has_work = !is_spent && work->changes.commits;
	bool has_no_forge = has_work && remotes_are_lacking(session->space.common_dir);

	if (work->changes.len)
		output_hint("  See them:     ", "sessions diff %s", name);
	if (session->space.direct && work->uncommitted)
		output_hint("  Keep them:    ", "git add and git commit, in your checkout");
	if (work->unfetched && !has_no_forge)
		output_hint("  Get them:     ", "sessions fetch %s", name);
	if (has_no_forge)
		output_hint("  Land them:    ", "sessions land %s", name);
	else if (has_work)
		output_hint("  Propose them: ", "sessions pr %s", name);
	output_hint("  Go on:        ", "sessions run %s", name);
	if (is_spent)
		output_hint("  Remove it:    ", "sessions rm %s", name);
	else if (has_work && !has_no_forge)
		output_hint("  Once merged:  ", "sessions cleanup");
}

void summary_print_work(const struct session *session, const struct work_summary *work)
{
	auto_free char *changes = describe_changes(work);

	output_note("Session %s: %s, %s%s.", session->row.name, changes,
		    work->branch ? "on " : "with HEAD detached", str_or(work->branch, ""));
	describe_warn_of_hold(session);
	describe_warn_of_risks(work);
	print_next_steps(session, work);
}

void summary_print(struct store *store, struct session *session)
{
	AUTO(work_summary) work = { 0 };
	auto_error failure = { 0 };

	if (work_summary_take(store, session, false, &work, &failure) < 0)
		output_warning("%s", failure.message);
	else
		summary_print_work(session, &work);
}

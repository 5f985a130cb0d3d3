#include "cmd/ui/summary.h"

#include "base/str.h"
#include "cmd/ui/advice.h"
#include "cmd/ui/describe.h"
#include "sessions/pull_request/remotes.h"

static void print_next_steps(const struct session *session, const struct review *review)
{
	const char *name = session->row.name;
	bool is_spent = review->untouched || session->space.direct;
	bool has_work = !is_spent && review->changes.commits;
	auto_free char *merge = has_work && remotes_are_lacking(session->space.common_dir)
					? advice_merge(session, review->branch)
					: NULL;

	if (review->changes.len)
		output_hint("  See them:     ", "sessions diff %s", name);
	if (session->space.direct && review->uncommitted)
		output_hint("  Keep them:    ", "git add and git commit, in your checkout");
	if (review->unfetched && !merge)
		output_hint("  Get them:     ", "sessions fetch %s", name);
	if (merge)
		output_hint("  Merge them:   ", "%s", merge);
	else if (has_work)
		output_hint("  Propose them: ", "sessions pr %s", name);
	output_hint("  Go on:        ", "sessions run %s", name);
	if (is_spent)
		output_hint("  Remove it:    ", "sessions rm %s", name);
	else if (has_work)
		output_hint("  Once merged:  ", "sessions cleanup%s", merge ? " --landed" : "");
}

void summary_print_review(const struct session *session, const struct review *review)
{
	auto_free char *changes = describe_changes(review);

	output_note("Session %s: %s, %s%s.", session->row.name, changes,
		    review->branch ? "on " : "with HEAD detached", str_or(review->branch, ""));
	describe_warn_of_hold(session);
	describe_warn_of_risks(review);
	print_next_steps(session, review);
}

void summary_print(struct store *store, struct session *session)
{
	AUTO(review) review = { 0 };
	auto_error failure = { 0 };

	if (session_review(store, session, false, &review, &failure) < 0)
		output_warning("%s", failure.message);
	else
		summary_print_review(session, &review);
}

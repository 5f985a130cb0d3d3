#include "base/str.h"
#include "sessions/cleanup/decide.h"
#include "tests/unit/unit.h"

enum { NOW = 1000000, HOUR = 3600 };

static const struct rules usual = { .min_idle = HOUR };
static const struct rules by_hand = { .unmerged = true };

static const struct facts merged = {
	.pinned = ANSWER_NO,
	.status = SESSION_DONE,
	.last_active_at = NOW - HOUR,
	.uncommitted = ANSWER_NO,
	.unfetched = ANSWER_NO,
	.has_commits = ANSWER_YES,
	.pr_open = ANSWER_NO,
	.pr_merged = ANSWER_YES,
	.pr_closed = ANSWER_NO,
	.tip_merged = ANSWER_YES,
};

#define assert_reason(facts, rules, reason)                                                        \
	assert_string_equal(verdict_name(cleanup_decide(facts, rules, NOW)), reason)

/* Each step adds a reason that outranks all those before it, which still hold. */
static void the_first_reason_to_keep_wins(void **state)
{
	struct facts facts = merged;
	const struct {
		enum answer *fact;
		enum answer value;
		const char *reason;
	} steps[] = {
		{ &facts.pr_closed, ANSWER_YES, "merged" },
		{ &facts.tip_merged, ANSWER_NO, "new_commits" },
		{ &facts.pr_merged, ANSWER_NO, "pr_closed" },
		{ &facts.has_commits, ANSWER_NO, "no_pr" },
		{ &facts.pr_open, ANSWER_YES, "pr_open" },
		{ &facts.pr_merged, ANSWER_UNKNOWN, "forge_unknown" },
		{ &facts.unfetched, ANSWER_YES, "unfetched" },
		{ &facts.uncommitted, ANSWER_YES, "uncommitted" },
		{ &facts.uncommitted, ANSWER_UNKNOWN, "unreadable" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(steps); i++) {
		*steps[i].fact = steps[i].value;
		assert_reason(&facts, &usual, steps[i].reason);
	}
	facts.last_active_at = NOW;
	assert_reason(&facts, &usual, "recent");
	facts.status = SESSION_ACTIVE;
	assert_reason(&facts, &usual, "active");
	facts.status = SESSION_NEEDS_INPUT;
	assert_reason(&facts, &usual, "needs_input");
	facts.status = SESSION_RUNNING;
	assert_reason(&facts, &usual, "running");
	facts.pinned = ANSWER_YES;
	assert_reason(&facts, &usual, "pinned");
	facts.direct = true;
	assert_reason(&facts, &usual, "direct");
	assert_reason(&facts, &by_hand, "direct");
	assert_reason(&facts, &(struct rules){ .retire = true }, "pinned");
	facts.unloaded = true;
	assert_reason(&facts, &usual, "unreadable");
}

static void any_one_fact_decides_and_unmerged_drops_only_the_merge_rule(void **state)
{
	struct facts facts;
	const struct {
		enum answer *fact;
		enum answer value;
		const char *usual, *by_hand;
	} cases[] = {
		{ &facts.pinned, ANSWER_NO, "merged", "merged" },
		{ &facts.pinned, ANSWER_YES, "pinned", "pinned" },
		{ &facts.pinned, ANSWER_UNKNOWN, "pinned", "pinned" },
		{ &facts.uncommitted, ANSWER_YES, "uncommitted", "uncommitted" },
		{ &facts.uncommitted, ANSWER_UNKNOWN, "unreadable", "unreadable" },
		{ &facts.unfetched, ANSWER_YES, "unfetched", "unfetched" },
		{ &facts.unfetched, ANSWER_UNKNOWN, "unfetched", "unfetched" },
		{ &facts.has_commits, ANSWER_NO, "no_pr", "unmerged" },
		{ &facts.has_commits, ANSWER_UNKNOWN, "no_pr", "unmerged" },
		{ &facts.pr_open, ANSWER_YES, "pr_open", "unmerged" },
		{ &facts.pr_open, ANSWER_UNKNOWN, "forge_unknown", "unmerged" },
		{ &facts.pr_merged, ANSWER_NO, "no_pr", "unmerged" },
		{ &facts.pr_merged, ANSWER_UNKNOWN, "forge_unknown", "unmerged" },
		{ &facts.pr_closed, ANSWER_UNKNOWN, "forge_unknown", "unmerged" },
		{ &facts.tip_merged, ANSWER_NO, "new_commits", "unmerged" },
		{ &facts.tip_merged, ANSWER_UNKNOWN, "forge_unknown", "unmerged" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		facts = merged;
		*cases[i].fact = cases[i].value;
		assert_reason(&facts, &usual, cases[i].usual);
		assert_reason(&facts, &by_hand, cases[i].by_hand);
	}
}

static void proof_from_git_stands_in_for_a_pull_request_and_for_nothing_else(void **state)
{
	struct facts facts;
	const struct {
		enum answer *fact;
		enum answer value;
		const char *reason;
	} cases[] = {
		{ &facts.landed, ANSWER_YES, "landed" },
		{ &facts.landed, ANSWER_NO, "no_pr" },
		{ &facts.landed, ANSWER_UNKNOWN, "no_pr" },
		{ &facts.pr_open, ANSWER_UNKNOWN, "landed" },
		{ &facts.pr_closed, ANSWER_YES, "landed" },
		{ &facts.pr_merged, ANSWER_YES, "merged" },
		{ &facts.pr_open, ANSWER_YES, "pr_open" },
		{ &facts.has_commits, ANSWER_NO, "no_pr" },
		{ &facts.has_commits, ANSWER_UNKNOWN, "no_pr" },
		{ &facts.unfetched, ANSWER_YES, "unfetched" },
		{ &facts.uncommitted, ANSWER_YES, "uncommitted" },
		{ &facts.pinned, ANSWER_YES, "pinned" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		facts = merged;
		facts.pr_merged = ANSWER_NO;
		facts.landed = ANSWER_YES;
		assert_reason(&facts, &usual, "no_pr");
		*cases[i].fact = cases[i].value;
		assert_reason(&facts, &(struct rules){ .landed = true }, cases[i].reason);
	}
}

static void zeroed_facts_keep(void **state)
{
	struct facts facts = merged;

	(void)state;
	assert_false(verdict_removes(cleanup_decide(&(struct facts){ 0 }, &usual, NOW)));
	assert_false(verdict_removes(cleanup_decide(&(struct facts){ 0 }, &by_hand, NOW)));
	facts.status = (struct facts){ 0 }.status;
	assert_reason(&facts, &by_hand, "active");
}

static void an_unknown_or_future_last_use_is_recent(void **state)
{
	const time_t times[] = { 0, NOW - HOUR + 1, NOW + HOUR };
	struct facts facts = merged;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(times); i++) {
		facts.last_active_at = times[i];
		assert_reason(&facts, &usual, "recent");
		assert_reason(&facts, &(struct rules){ 0 }, "merged");
	}
}

static void only_three_verdicts_remove(void **state)
{
	(void)state;
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		assert_int_equal(
			verdict_removes(verdict),
			str_in(verdict_name(verdict), ARGV("merged", "landed", "unmerged")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_first_reason_to_keep_wins),
		cmocka_unit_test(any_one_fact_decides_and_unmerged_drops_only_the_merge_rule),
		cmocka_unit_test(proof_from_git_stands_in_for_a_pull_request_and_for_nothing_else),
		cmocka_unit_test(zeroed_facts_keep),
		cmocka_unit_test(an_unknown_or_future_last_use_is_recent),
		cmocka_unit_test(only_three_verdicts_remove),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

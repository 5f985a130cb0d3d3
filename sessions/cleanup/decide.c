#include "sessions/cleanup/decide.h"

static enum verdict decide_by_merge(const struct facts *facts)
{
	if (!facts->pr_open || !facts->pr_merged || !facts->pr_closed)
		return KEEP_FORGE_UNKNOWN;
	if (facts->pr_open == ANSWER_YES)
		return KEEP_PR_OPEN;
	/* With no commits the tip is in every merged head, and none of them is this session's. */
	if (facts->has_commits != ANSWER_YES)
		return KEEP_NO_PR;
	if (facts->pr_merged == ANSWER_NO)
		return facts->pr_closed == ANSWER_YES ? KEEP_PR_CLOSED : KEEP_NO_PR;
	if (!facts->tip_merged)
		return KEEP_FORGE_UNKNOWN;
	return facts->tip_merged == ANSWER_YES ? REMOVE_MERGED : KEEP_NEW_COMMITS;
}

enum verdict cleanup_decide(const struct facts *facts, const struct rules *rules, time_t now)
{
	if (facts->unloaded)
		return KEEP_UNREADABLE;
	if (facts->direct && !rules->retire)
		return KEEP_DIRECT;
	if (facts->pinned != ANSWER_NO)
		return KEEP_PINNED;
	if (facts->status == SESSION_RUNNING)
		return KEEP_RUNNING;
	if (facts->status == SESSION_NEEDS_INPUT)
		return KEEP_NEEDS_INPUT;
	if (status_protects(facts->status))
		return KEEP_ACTIVE;
	if (rules->min_idle &&
	    (!facts->last_active_at || now - facts->last_active_at < rules->min_idle))
		return KEEP_RECENT;
	if (facts->direct)
		return REMOVE_UNMERGED;
	if (!facts->uncommitted)
		return KEEP_UNREADABLE;
	if (facts->uncommitted == ANSWER_YES)
		return KEEP_UNCOMMITTED;
	if (facts->unfetched != ANSWER_NO)
		return KEEP_UNFETCHED;
	enum verdict verdict = decide_by_merge(facts);
	if (verdict_removes(verdict))
		return verdict;
	if (rules->landed && facts->landed == ANSWER_YES && facts->has_commits == ANSWER_YES &&
	    facts->pr_open != ANSWER_YES)
		return REMOVE_LANDED;
	return rules->unmerged ? REMOVE_UNMERGED : verdict;
}

enum answer answer_of(bool yes)
{
	return yes ? ANSWER_YES : ANSWER_NO;
}

bool verdict_removes(enum verdict verdict)
{
	return verdict >= REMOVE_MERGED;
}

bool verdict_is_safe(enum verdict verdict)
{
	return verdict >= KEEP_FORGE_UNKNOWN;
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[VERDICT_COUNT] = {
		[KEEP_DIRECT] = "direct",         [KEEP_PINNED] = "pinned",
		[KEEP_RUNNING] = "running",       [KEEP_NEEDS_INPUT] = "needs_input",
		[KEEP_ACTIVE] = "active",         [KEEP_RECENT] = "recent",
		[KEEP_UNREADABLE] = "unreadable", [KEEP_UNCOMMITTED] = "uncommitted",
		[KEEP_UNFETCHED] = "unfetched",   [KEEP_FORGE_UNKNOWN] = "forge_unknown",
		[KEEP_PR_OPEN] = "pr_open",       [KEEP_NO_PR] = "no_pr",
		[KEEP_PR_CLOSED] = "pr_closed",   [KEEP_NEW_COMMITS] = "new_commits",
		[KEEP_NOT_PICKED] = "not_picked", [REMOVE_MERGED] = "merged",
		[REMOVE_LANDED] = "landed",       [REMOVE_UNMERGED] = "unmerged",
	};

	return names[verdict];
}

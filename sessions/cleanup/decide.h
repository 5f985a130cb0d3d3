/* The deletion rule: whether a session may be removed, as a pure function of facts and time. */
#pragma once

#include "sessions/store/status.h"

/* The reasons to keep are in the order in which they are tried, once the session is loaded. */
enum verdict {
	KEEP_DIRECT,
	KEEP_PINNED,
	KEEP_RUNNING,
	KEEP_NEEDS_INPUT,
	KEEP_ACTIVE,
	KEEP_RECENT,
	KEEP_UNREADABLE,
	KEEP_UNCOMMITTED,
	KEEP_UNFETCHED,
	KEEP_FORGE_UNKNOWN,
	KEEP_PR_OPEN,
	KEEP_NO_PR,
	KEEP_PR_CLOSED,
	KEEP_NEW_COMMITS,
	KEEP_NOT_PICKED, /* by a person, never by cleanup_decide */
	REMOVE_MERGED,
	REMOVE_LANDED,
	REMOVE_UNMERGED,
	VERDICT_COUNT,
};

/* Zero is unknown, and unknown means keep. */
enum answer {
	ANSWER_UNKNOWN,
	ANSWER_NO,
	ANSWER_YES,
};

struct facts {
	bool unloaded; /* it could not be locked or loaded, so none of the rest is known */
	bool direct;   /* the tree is the user's own checkout */
	enum answer pinned;
	enum status status;
	time_t last_active_at;

	enum answer uncommitted; /* unknown if the tree could not be read */
	enum answer unfetched;
	enum answer has_commits; /* of its own, beyond the base */

	enum answer pr_open; /* these three are unknown if the forge's answer is incomplete */
	enum answer pr_merged;
	enum answer pr_closed;
	enum answer tip_merged; /* the tip is a merged head, or an ancestor of one */
	enum answer landed;     /* git alone proves that the base branch has its commits */
};

struct rules {
	int64_t min_idle; /* seconds */
	bool landed;      /* accept that proof in place of a pull request */
	bool unmerged;    /* drop the merge rule */
	bool retire;      /* let a direct session go, which leaves its tree as it is */
};

enum verdict cleanup_decide(const struct facts *facts, const struct rules *rules, time_t now);

enum answer answer_of(bool yes);
bool verdict_removes(enum verdict verdict);
/* Whether it is neither protected nor unsaved, so that only the merge rule can keep it. */
bool verdict_is_safe(enum verdict verdict);
/* The `reason` of the JSON output. */
const char *verdict_name(enum verdict verdict);

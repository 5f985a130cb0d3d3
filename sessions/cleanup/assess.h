/* Gathers the facts about sessions that cleanup_decide needs, and says what they amount to. */
#pragma once

#include "pr/forge.h"
#include "sessions/cleanup/decide.h"
#include "sessions/config/config.h"
#include "worktree/archive/archive.h"
#include "worktree/git/oid.h"

/* What to do about commits that the host lacks. */
enum fetch_policy {
	FETCH_NEVER,   /* they keep the session */
	FETCH_PRETEND, /* judge as if they had been fetched */
	FETCH_NOW,
};

/* Told of each step before it is taken. `total` is 0 if the steps are not counted. */
typedef void assess_progress(const char *doing, const char *name, size_t done, size_t total);

struct assess_request {
	struct rules rules;
	enum fetch_policy fetch;
	const struct config *config; /* may be NULL; without it, all scratch is kept */
	bool no_forge;               /* as without a config, ask none */
	assess_progress *progress;   /* optional */
	bool with_plan;              /* work out what a removal would drop and free */
	bool thorough;               /* find out everything, even once the verdict is certain */
	bool with_checks;            /* also store the checks and reviews of open pull requests */
};

struct assessment {
	struct session *session; /* borrowed */
	bool gone;               /* someone else has removed it meanwhile; ignore the rest */
	struct facts facts;
	enum verdict verdict;
	char *details[VERDICT_COUNT]; /* the particulars of each verdict that could apply */

	struct oid tip;
	struct strv branches;     /* the names that its work may have been pushed under */
	struct oid merged_branch; /* the session's branch, if all of it is merged */
	bool lacks_forge;         /* no remote is on a known one */
	bool forge_answered;      /* a forge was asked about it, and answered in full */
	struct pull_request open; /* its newest open pull request; the number is 0 if none is */
	bool agent_waits;         /* it is active because its agent sits at its prompt */
	struct strv caches;
	struct strv unmerged;  /* see sidework.h */
	struct drop_plan plan; /* shrunk: what would go, until a removal or trim puts what went */
	int64_t tree_bytes;    /* 0 if unknown */
	struct archive_size archive; /* an estimate, with the plan */
};

struct assessments {
	struct assessment *items;
	size_t len, cap;
};

/* Add an assessment for each session that has its tree. What cannot be found out stays unknown. */
void assess(struct store *store, struct sessions *list, const struct assess_request *request,
	    struct assessments *results);

/* Find the session's open pull request, whoever opened it. Its number stays 0 if there is none. */
int assess_open_pull(struct store *store, const struct config *config, struct session *session,
		     struct pull_request *pull, struct error *err);

/* Whether it is direct, pinned, in use or used within `min_idle` seconds, by a fresh look. */
bool assess_is_protected(const struct store *store, struct session *session, int64_t min_idle);

/* Estimate what a removal would free, given the `own_bytes` that a purge would. */
int64_t assessment_would_free(const struct assessment *assessment, int64_t own_bytes);

/* The particulars of its verdict. Never NULL. */
const char *assessment_detail(const struct assessment *assessment);
void assessment_explain(struct assessment *assessment, enum verdict verdict, const char *format,
			...) PRINTF_LIKE(3, 4);

void assessments_free(struct assessments *results);

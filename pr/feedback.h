/*
 * What checks and reviewers say about a pull request. Every string here is owned, and is untrusted
 * text as the forge sent it.
 */
#pragma once

#include "pr/forge.h"

/* Of all checks together, the greatest. */
enum pr_checks {
	CHECKS_NONE,
	CHECKS_PASSED,
	CHECKS_PENDING,
	CHECKS_FAILED,
};

/* Likewise, of each reviewer's latest verdict. */
enum pr_review {
	REVIEW_NONE,
	REVIEW_APPROVED,
	REVIEW_CHANGES_REQUESTED,
};

enum author_access {
	AUTHOR_UNKNOWN, /* the forge would not say */
	AUTHOR_READS,
	AUTHOR_WRITES,
};

struct failed_check {
	char *name;
	char *summary; /* these two may be NULL */
	char *url;
};

struct failed_checks {
	struct failed_check *items;
	size_t len, cap;
};

struct pr_comment {
	char *id;     /* unique in its pull request */
	char *author; /* NULL for a deleted account */
	int64_t author_id;
	enum author_access access;
	char *body;
	char *path;   /* NULL unless it is about a file */
	int64_t line; /* 0 unless it is about a line */
	char *url;    /* may be NULL */
};

struct pr_comments {
	struct pr_comment *items;
	size_t len, cap;
};

struct pr_feedback {
	enum pr_checks checks;
	enum pr_review review;
	struct failed_checks failed;
	struct pr_comments comments; /* neither resolved nor withdrawn */
};

enum feedback_depth {
	FEEDBACK_STATES, /* only `checks` and `review` are of use */
	FEEDBACK_ALL,
};

/* The checks are those of pull->head. Start `feedback` zeroed, and free it also after a failure. */
int forge_read_feedback(const struct forge_context *context, const struct pull_request *pull,
			enum feedback_depth depth, struct pr_feedback *feedback, struct error *err);

/* As the JSON output has them. NULL for none. */
const char *pr_checks_name(enum pr_checks checks);
const char *pr_review_name(enum pr_review review);

void pr_feedback_free(struct pr_feedback *feedback);

/* What a forge knows about a branch's pull requests, behind one interface for every forge. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/strv.h"

enum forge_type {
	FORGE_GITHUB,
};

/* One entry of the `forges` setting. Strings are owned. */
struct forge_setting {
	char *host; /* HOST or HOST:PORT, in lower case */
	enum forge_type type;
	char *api;       /* NULL for the usual address on that host */
	char *token_env; /* NULL for the usual variables */
};

struct forge_settings {
	struct forge_setting *items;
	size_t len, cap;
};

enum pr_state {
	PR_OPEN = 1,
	PR_CLOSED,
	PR_MERGED,
};

struct pull_request {
	int64_t number;
	enum pr_state state;
	char *url;
	char *head; /* its last commit, checked to be hex; once merged, the one that was merged */
	char *head_ref; /* the ref from which git can fetch that commit, such as refs/pull/7/head */
	char *remote;   /* the name of the git remote that has that ref */
};

struct pull_requests {
	struct pull_request *items;
	size_t len, cap;
};

/* A git remote, with `insteadOf` already applied. */
struct forge_remote {
	char *name;
	char *url;
	char *push_url;
};

struct forge_remotes {
	struct forge_remote *items;
	size_t len, cap;
};

enum forge_outcome {
	FORGE_UNKNOWN,  /* not asked, or any part of the answer is missing: `detail` says why */
	FORGE_NONE,     /* no remote is on a known forge: `detail` says what to set */
	FORGE_ANSWERED, /* `found` is complete, and may be empty */
};

/* One session's question and its answer. All of it is owned. */
struct forge_query {
	struct strv branches; /* every name that the work may have been pushed under */
	char *tip;            /* also find pull requests whose head is this commit; may be NULL */

	enum forge_outcome outcome;
	struct pull_requests found; /* only those whose head repository is one of the remotes */
	char *detail;
};

/*
 * The servers that have been asked so far, with their connections, tokens and outages. All zero is
 * empty. Share one between lookups, so that a host that is down is waited for only once.
 */
struct forge_servers {
	struct forge_server *first;
};

/* What is needed to reach one repository's forges. Borrowed. */
struct forge_context {
	const struct forge_settings *settings;
	const struct forge_remotes *remotes;
	struct forge_servers *servers; /* NULL to start afresh */
	int64_t timeout_ms;            /* for each request; 0 for the default */
};

/* Answer the queries of one repository. A failure is recorded in each query that it touches. */
void forge_lookup(const struct forge_context *context, struct forge_query *queries, size_t count);

const char *pr_state_name(enum pr_state state); /* "open", "closed" or "merged" */
/* The type that a setting names. The error lists the known ones. */
int forge_type_parse(const char *name, enum forge_type *type, struct error *err);

void forge_query_free(struct forge_query *query);
void forge_remotes_free(struct forge_remotes *remotes);
void forge_servers_free(struct forge_servers *servers);
void forge_settings_free(struct forge_settings *settings);

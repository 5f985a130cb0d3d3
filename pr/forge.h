/* What a forge knows about a branch's pull requests, behind one interface for every forge. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/error.h"
#include "base/strv.h"

enum forge_type {
	FORGE_GITHUB,
	FORGE_GITLAB,
	FORGE_GITEA, /* and Forgejo */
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
	char *remote;   /* the git remote that has that ref, or the URL of a fork's parent */
	bool ask_remote; /* distrust `head`: `git ls-remote` must say what head_ref holds */
	char *branch;    /* the head branch, as the forge spells it: check it before use */
	char *base;      /* the branch that it is to be merged into; may be NULL */
	bool from_fork;  /* `branch` is not in the repository of `remote` */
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
	time_t since;         /* those that ended before this may be left out; 0 to find them all */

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
	const char *cache_dir;         /* for replies that have an ETag; NULL to keep none */
};

/*
 * Do ahead the slow steps that a lookup begins with: find the tokens and load the HTTP library.
 * Contacts nothing, and leaves any failure to the lookup. Of use only if the context has `servers`.
 */
void forge_warm_up(const struct forge_context *context);
/* Answer the queries of one repository. A failure is recorded in each query that it touches. */
void forge_lookup(const struct forge_context *context, struct forge_query *queries, size_t count);

/*
 * The remote whose repository takes pull requests: of those on a known forge, "upstream", else
 * "origin", else the first. Borrowed from the context. If there is none, the error says what to
 * set, and the server is asked what kind it is. Wherever a remote is named below, NULL stands for
 * this one, and the URL of a parent will do too.
 */
int forge_base_remote(const struct forge_context *context, const char **remote, struct error *err);

/* What a repository's own record says. Owned. */
struct forge_record {
	char *default_branch;
	char *parent_url; /* if it is a fork whose pull requests belong in its parent */
};

int forge_read_record(const struct forge_context *context, const char *remote,
		      struct forge_record *record, struct error *err);
void forge_record_free(struct forge_record *record);
/* Whether `remote` is the URL of a parent, and not the name of a git remote. */
bool forge_is_parent_url(const char *remote);

int forge_read(const struct forge_context *context, const char *remote, int64_t number,
	       struct pull_request *pull, struct error *err);

/* A pull request to open. Borrowed. */
struct pr_proposal {
	const char *title;
	const char *body; /* may be NULL */
	bool draft;
	const char *head_remote; /* `branch` has been pushed to this remote's push URL */
	const char *branch;
	const char *base_remote;
	const char *base; /* NULL for the default branch */
};

/* If the forge declines and the branch has an open pull request, gives that and sets *existed. */
int forge_create(const struct forge_context *context, const struct pr_proposal *proposal,
		 struct pull_request *pull, bool *existed, struct error *err);

const char *pr_state_name(enum pr_state state); /* "open", "closed" or "merged" */
/* The type that a setting names. The error lists the known ones. */
int forge_type_parse(const char *name, enum forge_type *type, struct error *err);
const char *forge_type_name(enum forge_type type);

void pull_request_free(struct pull_request *pull);
void forge_query_free(struct forge_query *query);
void forge_remotes_free(struct forge_remotes *remotes);
void forge_servers_free(struct forge_servers *servers);
void forge_settings_free(struct forge_settings *settings);

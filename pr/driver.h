/* What each kind of forge provides. Internal to pr/. */
#pragma once

#include "base/json.h"
#include "pr/feedback.h"
#include "pr/forge.h"
#include "pr/token.h"

/* A repository on a forge that one of the git remotes names. */
struct forge_repo {
	struct forge_server *server;
	char *path;           /* OWNER/NAME; on GitLab, OWNER may be nested groups */
	const char *remote;   /* the git remote, preferably one that fetches from it */
	int64_t id;           /* from `identify`, if the driver needs it */
	char *default_branch; /* from `identify`; NULL if the forge names none */
	char *parent;   /* from `identify`: the path to which a fork sends pull requests, or NULL */
	bool pulls_off; /* from `identify`: its own record says that it takes none */
};

struct forge_repos {
	struct forge_repo *items;
	size_t len, cap;
};

struct forge_driver {
	const char *name;           /* in the settings */
	const char *const *headers; /* of every request */
	const char *token_header;   /* what comes before the token */
	const char *token_variable; /* to suggest as `tokenEnv`; NULL if none is needed */
	const char *probe_path; /* below the API: only this kind of forge answers it with JSON */

	/* The forge's own name for `host` if it needs no setting, or NULL. Borrowed. */
	const char *(*public_host)(const char *host);
	/* The usual address of the API on HOST[:PORT]. The caller owns it. */
	char *(*usual_api)(const char *host);
	int (*find_token)(const char *origin, const char *variable, struct token *token,
			  struct error *err);
	/*
	 * Check that the repository can be read, note its default branch, and update its path if it
	 * has been renamed. `lookup`, `read` and `create` get only repositories that have passed.
	 */
	int (*identify)(struct forge_repo *repo, struct error *err);
	/*
	 * Add to each query the pull requests in `repo` that come from one of `heads`. Skips
	 * queries that have a `detail`, and gives one to those that it cannot answer in full.
	 */
	void (*lookup)(const struct forge_repo *repo, const struct forge_repos *heads,
		       struct forge_query *queries, size_t count);
	/*
	 * Optional: `identify` and `lookup` in one, for all the repositories of one API. False,
	 * with nothing done, if that way is closed.
	 */
	bool (*lookup_batch)(const struct forge_repos *repos, struct forge_query *queries,
			     size_t count);
	/* Both fill in all of `pull`, which starts zeroed. The caller frees it, also on failure. */
	int (*read)(const struct forge_repo *repo, int64_t number, struct pull_request *pull,
		    struct error *err);
	/* proposal->base is set. A duplicate is just an error: the caller then looks for it. */
	int (*create)(const struct forge_repo *repo, const struct forge_repo *head,
		      const struct pr_proposal *proposal, struct pull_request *pull,
		      struct error *err);
	/* Fill in all of `feedback` that `depth` asks for, but for its comments' `access`. */
	int (*read_feedback)(const struct forge_repo *repo, const struct pull_request *pull,
			     enum feedback_depth depth, struct pr_feedback *feedback,
			     struct error *err);
	enum author_access (*author_access)(const struct forge_repo *repo,
					    const struct pr_comment *comment);
};

extern const struct forge_driver github_driver;
extern const struct forge_driver gitlab_driver;
extern const struct forge_driver gitea_driver;

/* NULL past the last type. */
const struct forge_driver *forge_driver(enum forge_type type);
/* Record why a query has no answer, as one printable line. The first cause stays. */
void forge_query_fail(struct forge_query *query, const struct error *cause);
/* Move `pull` into the answer, unless it is there already. Leaves `pull` zeroed. */
void forge_query_add(struct forge_query *query, struct pull_request *pull);

/* Both take NULL. The second accepts OWNER/NAME with nothing that could bend a URL's path. */
bool forge_is_commit_id(const char *text);
bool forge_is_repo_path(const char *path);
/* The same, but OWNER may be nested groups. */
bool forge_is_nested_path(const char *path);
/* `identify` for an API whose /repos/OWNER/NAME gives `full_name` and `default_branch`. */
int forge_identify_by_name(struct forge_repo *repo, struct error *err);
/* Add the remedy to an error that says the repository was not found. Returns -1. */
int forge_hint_gone(const struct forge_repo *repo, struct error *err);
/* Say that a pull request in a reply lacks what every one has. Returns -1. */
int forge_fail_malformed(const struct forge_repo *repo, struct error *err);

/* One query, put to one repository. */
struct forge_search {
	const struct forge_repo *repo;
	const struct forge_repos *heads;
	struct forge_query *query;
};

/* `lookup` for an API that takes one query at a time. */
void forge_search_each(const struct forge_repo *repo, const struct forge_repos *heads,
		       struct forge_query *queries, size_t count,
		       int (*find)(const struct forge_search *search, struct error *err));

/* Finds API tokens. A token is never printed: messages name its source. */
#pragma once

#include "base/error.h"

struct token {
	char *secret; /* NULL if there is none */
	char *source; /* such as "GH_TOKEN"; without a secret, how to supply one */
};

/*
 * The token for the GitHub whose API is at `origin`: from `variable` if given, else from the usual
 * variables for that host, and failing that from gh. Finding none is not an error.
 */
int token_for_github(const char *origin, const char *variable, struct token *token,
		     struct error *err);
/*
 * From `variable` if given. Else from GITLAB_TOKEN, or from GITEA_TOKEN or FORGEJO_TOKEN, which
 * serve one host alone: the one in GITLAB_HOST, GITEA_HOST or FORGEJO_HOST, else the public one.
 */
int token_for_gitlab(const char *origin, const char *variable, struct token *token,
		     struct error *err);
int token_for_gitea(const char *origin, const char *variable, struct token *token,
		    struct error *err);
/* A copy of `text` with the secret blotted out. */
char *token_redact(const struct token *token, const char *text);
void token_free(struct token *token);

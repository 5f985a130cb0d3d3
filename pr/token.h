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
/* A copy of `text` with the secret blotted out. */
char *token_redact(const struct token *token, const char *text);
void token_free(struct token *token);

/* What nearly every command starts with: the store, settled after any crash, and the scope. */
#pragma once

#include "cmd/cli/args.h"
#include "sessions/store/scope.h"

struct context {
	struct store store;
	struct scope scope;
};

/* Print a note from the store on standard error. */
void context_notify(const char *text);

/* Read the session id that this program gives to the commands that it starts itself. */
int context_parse_id(const char *text, int64_t *id, struct error *err);

/* Start it zeroed. */
int context_open(struct context *context, struct error *err);
/* The same, but leave the scope empty. */
int context_open_store(struct context *context, struct error *err);
/* As scope_resolve, but a row that the session's folder contradicts is corrected first. */
int context_resolve(struct context *context, const char *name, enum name_preference preference,
		    struct session *session, struct error *err);
/* Open it, and find the session called `name`, present or removed. */
int context_open_session(struct context *context, const char *name, struct session *session,
			 struct error *err);
/* The sessions that are named, each once; with no names, those of scope_sessions. */
int context_select(struct context *context, const struct strv *names, bool all,
		   struct sessions *list, struct error *err);
/* Add the operands or, with none, the session whose tree we are in. Call it before context_open. */
int context_require_names(const struct args *args, struct strv *names, struct error *err);
/* Whether the command covers every repository, so that a report should say which is which. */
bool context_spans_repos(const struct context *context, bool all);
/* 0 if the command covers every repository. Otherwise this one's id, or -1 if it has none yet. */
int64_t context_repo_filter(const struct context *context, bool all);
void context_free(struct context *context);

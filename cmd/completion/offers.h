/* What may be typed next: words, paths, hosts, and the names of sessions, branches and settings. */
#pragma once

#include "base/strv.h"

/* What may stand where the cursor is, on a command line that is still being typed. */

enum offer_kind {
	OFFER_WORDS,
	/* The shell knows these best. */
	OFFER_FILES,
	OFFER_FOLDERS,
	OFFER_PROGRAM, /* what follows `--` is a command line of its own */
};

struct candidate {
	char *word;
	char *meaning; /* one printable line, or NULL */
};

/* Candidates need not start with what was typed: each shell has its own way of matching. */
struct offer {
	enum offer_kind kind;
	char *lead; /* the `--name=` that the word at the cursor starts with, or NULL */
	struct candidate *items;
	size_t len, cap;
};

/* Leaves out a word that a terminal would not show as it is. */
void offer_add(struct offer *offer, const char *word, const char *meaning);
void offer_add_all(struct offer *offer, const char *const *words);
/* Take back those that are in `words`. */
void offer_drop(struct offer *offer, const struct strv *words);
const char *offer_kind_name(const struct offer *offer);
void offer_free(struct offer *offer);

/* Paths on a command line that the shell has not run, and so has not expanded. */
/* With a leading `~` or `$NAME` replaced. The caller frees. */
char *completion_expand_path(const char *word);
/* The entries of the folder that `typed` leads into. A folder ends with a slash. */
void completion_add_paths(struct offer *offer, const char *typed, bool folders_only);

/*
 * Names that completion has to look up. These say nothing, create no store and repair nothing:
 * what cannot be read is simply not offered.
 */

/* Offer the sessions of the repository that we are in or, outside one, of every repository. */
void completion_add_sessions(struct offer *offer, bool removed);
void completion_add_requests(struct offer *offer);
void completion_add_refs(struct offer *offer, bool branches_only);

void completion_add_agents(struct offer *offer, const char *suffix);
void completion_add_variables(struct offer *offer);
void completion_add_settings(struct offer *offer);
bool completion_is_switch(const char *key);

/* The machines that the user's ssh knows by name. */
/* Those on the Host lines of ~/.ssh/config and the files that it includes, but no patterns. */
void completion_add_hosts(struct offer *offer);

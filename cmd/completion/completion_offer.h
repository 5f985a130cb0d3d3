/* What may stand where the cursor is, on a command line that is still being typed. */
#pragma once

#include "base/strv.h"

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

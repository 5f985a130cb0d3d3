/* A `sessions` command that the board runs beside itself, on a terminal of its own so that it shows
 * progress. */
#pragma once

#include "base/proc.h"
#include "base/strv.h"
#include "sessions/terminal/escape.h"

enum errand_purpose {
	ERRAND_ACTION, /* what the user asked for; the others only look, and their standard output
			  is kept apart */
	ERRAND_PREVIEW,
	ERRAND_QUESTION, /* for the user to read before they confirm */
	ERRAND_SURVEY,   /* of what cleanup would free */
};

struct errand {
	enum errand_purpose purpose;
	int64_t subject; /* the session's id, or 0 */
	char *title;
	struct strv words;
	struct strv next; /* a command to run if this one succeeds */
	bool is_quiet;    /* its output is of interest only if it fails or warns */
	bool changes_survey;
	int64_t started_at;

	struct proc_child child;
	int terminal, output;
	struct escape scanner;
	struct buf line; /* the one that is being written, such as its progress */
	struct strv lines;
	int status;
};

struct errands {
	struct errand *items;
	size_t len, cap;
};

/* `words` follow the program's name. The result is valid until the list changes. NULL on failure.
 */
struct errand *errands_start(struct errands *errands, enum errand_purpose purpose,
			     const char *const *words, struct error *err);
/* The newest of that purpose, or NULL. */
struct errand *errands_find(const struct errands *errands, enum errand_purpose purpose);
/* Take in what they have printed. If one has ended, move it to *ended, which the caller frees. */
bool errands_step(struct errands *errands, struct errand *ended);
/* Add the start of what one that only looks has written to standard output. */
void errand_read_output(const struct errand *errand, struct buf *text);

void errand_free(struct errand *errand);
/* Ends those that still run. */
void errands_free(struct errands *errands);

/*
 * What a command says. Results go to standard output, all else to standard error. Every function
 * here makes control characters harmless, so any text may be passed. `main` reports a failed write.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "base/json.h"

/* One line of progress on standard error, if that is a terminal. */
/* Replace the progress line. `done` of `total` steps are finished; 0 shows no count. */
void progress_show(const char *doing, const char *name, size_t done, size_t total);
/* Take the line away before anything else writes there. Those of output.h do so themselves. */
void progress_clear(void);

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_RED,
	STYLE_GREEN,
	STYLE_YELLOW,
	STYLE_CYAN,
};

/* Each of these prints one line, and adds its line feed. */
void output_line(const char *format, ...) PRINTF_LIKE(1, 2);    /* a result */
void output_note(const char *format, ...) PRINTF_LIKE(1, 2);    /* progress or advice, as it is */
void output_warning(const char *format, ...) PRINTF_LIKE(1, 2); /* after "sessions: warning: " */
/* Print indented prose. A terminal gets it broken between words, so it is not for commands. */
void output_prose(size_t indent, const char *format, ...) PRINTF_LIKE(2, 3);
/* Advice that ends in a command, which gets a line of its own if a terminal would break it. */
void output_hint(const char *lead, const char *format, ...) PRINTF_LIKE(2, 3);
/* For `main`, and for a command that goes on after one of several items has failed. */
void output_error(const struct error *err);

/* A path as a result: exactly as it is for a script, and made harmless for a terminal. */
void output_path(const char *path);

/* Print JSON on one line. The value stays the caller's. */
void output_json(const cJSON *value);
/* An array of results or, if only one was asked for, that one alone. */
void output_json_results(const cJSON *results, size_t asked);

/* Under --host our streams are pipes. Say whether a person and a screen are at their far end. */
void output_assume(bool person, bool screen);
/* Whether standard output ends up on a terminal, which must not get an agent's raw bytes. */
bool output_is_screen(void);
/* Whether a person is there to answer: standard input and standard error are terminals. */
bool output_can_ask(void);
/* Ask, adding " [y/N] ". Anything but a yes is a no, as is having nobody to ask. */
bool output_confirm(const char *format, ...) PRINTF_LIKE(1, 2);

/* The sequence that switches standard output to `style`; empty without colour. */
const char *output_style(enum style style);
/* The size of the terminal on `fd`, or 80 by 24 if it has none. False if it is no terminal. */
bool output_terminal_size(int fd, size_t *width, size_t *height);
/* The columns of standard output, or 0 if it is no terminal. */
size_t output_width(void);

/* Fails if anything written to standard output was lost. */
int output_finish(struct error *err);

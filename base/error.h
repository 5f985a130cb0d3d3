/*
 * Errors that gather context on their way up. What can fail takes the error last and returns -1.
 * Every setter evaluates to -1, and accepts a NULL error from callers that do not need the cause.
 */
#pragma once

#include "base/mem.h"

enum error_kind {
	ERROR_FAILURE,
	ERROR_USAGE,   /* the command line is wrong */
	ERROR_REFUSED, /* declined in order to protect work */
};

struct error {
	char *message; /* NULL while there is no error */
	enum error_kind kind;
	int errnum; /* the system's cause, or 0 */
};

#define auto_error AUTO(error)

#define err_set(err, ...) (error_set(err, ERROR_FAILURE, __VA_ARGS__), -1)
#define err_usage(err, ...) (error_set(err, ERROR_USAGE, __VA_ARGS__), -1)
#define err_refuse(err, ...) (error_set(err, ERROR_REFUSED, __VA_ARGS__), -1)
/* As err_set, followed by ": " and the text of errno. */
#define err_sys(err, ...) (error_set_errno(err, __VA_ARGS__), -1)
/* Put what was being attempted in front of the cause. */
#define err_wrap(err, ...) (error_prepend(err, __VA_ARGS__), -1)
/* Add a line that says what to do about it. */
#define err_hint(err, ...) (error_append(err, __VA_ARGS__), -1)

void error_set(struct error *err, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
void error_set_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prepend(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_append(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Leaves the error empty and ready for reuse. */
void error_free(struct error *err);

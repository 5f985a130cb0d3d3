/* The limits on what a session may take, as settings and as flags. */
#pragma once

#include "sessions/config/sandbox.h"

/* As in "sandbox.limits.memory", and in messages. */
const char *limit_name(enum limit_kind kind);
/* The option, without its dashes. */
const char *limit_option(enum limit_kind kind);
/* "none" gives 0. */
int limit_parse(enum limit_kind kind, const char *text, int64_t *amount, struct error *err);
/* "2.0 GiB", "1.5" or "200". The caller frees. */
char *limit_describe(enum limit_kind kind, int64_t amount);
/* Lay an amount over a limit. A repository and the organisation can only lower it. */
int limit_set(struct limit *limit, int64_t amount, const struct origin *origin, struct error *err);
/* Fails if there is a limit but no sandbox, since a command could simply leave it. */
int limits_check_confined(const struct sandbox_settings *settings, struct error *err);

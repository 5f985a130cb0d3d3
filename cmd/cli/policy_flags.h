/* The options that shape one session's sandbox. */
#pragma once

#include "cmd/cli/args.h"
#include "sessions/config/flags.h"
#include "sessions/store/session.h"

/* Every policy flag, --no-sandbox included. */
extern const struct option_group policy_flag_group;

/* Fill zeroed `flags`; `review` is the caller's to set. A faulty value is a usage error. */
int policy_flags_from_args(const struct args *args, struct policy_flags *flags, struct error *err);
/* Warn of each --deny-path in `args` that hides nothing from this session now. */
void policy_flags_warn_of_unmatched(const struct args *args, const struct session *session);

/* What `fetch` asks for and says, the same for this machine and for another. */
#pragma once

#include "base/json.h"
#include "cmd/cli/args.h"
#include "sessions/work/sync.h"

/* A usage error unless there are either names or --all. */
int fetch_check_choice(const struct args *args, struct error *err);
/* Whether --all covers the session. */
bool fetch_covers(const struct session *session);

/* Add an object to `array` and return it or, without an array, print the refs and return NULL. */
cJSON *fetch_report(cJSON *array, const char *name, const struct refs *refs);

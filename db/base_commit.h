/* The one change that a session's base commit can undergo: see sessions/pull/join.h. */
#pragma once

#include "db/db.h"

int db_session_set_base(struct db *db, int64_t id, const char *commit, struct error *err);

/* The schema and its migrations. */
#pragma once

#include "db/db.h"

/* Fails if the database is of a format that this build does not know. Writes nothing. */
int schema_check(struct db *db, bool *current, struct error *err);
int schema_migrate(struct db *db, struct error *err);

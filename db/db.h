/* The store's SQLite database. A handle belongs to one thread, and must not cross a fork. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct sqlite3;

struct db {
	struct sqlite3 *handle;
	char *path;
};

/* Creates or migrates the database. One of a newer format is refused, untouched. */
int db_open(struct db *db, const char *path, struct error *err);
void db_free(struct db *db);

/* A write transaction. End it with db_end: it commits if `outcome` is 0, and returns the result. */
int db_begin(struct db *db, struct error *err);
int db_end(struct db *db, int outcome, struct error *err);

/* The store's SQLite database. A handle belongs to one thread, and must not cross a fork. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct sqlite3;

struct db {
	struct sqlite3 *handle;
	char *path;
	bool damaged; /* a call has failed because of what the file holds */
};

/* Creates or migrates the database. One of a newer format is refused, untouched. */
int db_open(struct db *db, const char *path, struct error *err);
void db_free(struct db *db);

/* A number that changes when another connection has written. */
int db_change_count(struct db *db, int64_t *count, struct error *err);

/* Read every page and index. Sets `damaged` if that is why it fails. */
int db_verify(struct db *db, struct error *err);
/* Set `damaged`, and add the remedy to the error. Returns -1. */
int db_blame_damage(struct db *db, struct error *err);

/* A write transaction. End it with db_end: it commits if `outcome` is 0, and returns the result. */
int db_begin(struct db *db, struct error *err);
int db_end(struct db *db, int outcome, struct error *err);

/* Advice for a full disk. It reads only folders, since the database may not open. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

/* A line for each of the largest things in the store, with the command that frees it. */
void disk_advise(const char *store_root, struct strv *lines);
/*
 * If the store's disk is full, or the failure says that it was, add that advice to it, once. Git
 * often omits why it could not write. `store_root` is NULL for the usual one.
 */
void disk_explain(const char *store_root, struct error *err);

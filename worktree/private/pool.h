/*
 * The objects that a repository's sessions borrow: hard links to the host's, or copies across
 * filesystems. A pool is only ever added to, so the host's gc cannot break a session, and it is
 * read-only inside, so a session cannot damage the host.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/strv.h"

/* Add what the pool lacks, creating it if need be. Read the refs that it must cover beforehand. */
int pool_top_up(const char *pool, const char *common_dir, struct error *err);

/* Whether it holds so much that the host has dropped that new sessions should start another. */
bool pool_is_outgrown(const char *pool, const char *common_dir);

/* Fill `dirs` with the host's object folder, and all that it borrows from, at any remove. */
void pool_sources(const char *common_dir, struct strv *dirs);

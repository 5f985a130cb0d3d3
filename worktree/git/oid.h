/* Git object names, SHA-1 or SHA-256. */
#pragma once

#include "base/buf.h"

enum { OID_SHA1_HEX = 40, OID_SHA256_HEX = 64 };

/* Zeroed, it is unset. Otherwise it holds nothing but lower-case hex digits. */
struct oid {
	char hex[OID_SHA256_HEX + 1];
};

struct oids {
	struct oid *items;
	size_t len, cap;
};

/* Read a whole name from the start of `text`. Returns what follows it, or NULL. */
const char *oid_parse(struct oid *oid, const char *text);
bool oid_is_set(const struct oid *oid);
bool oid_eq(const struct oid *a, const struct oid *b);

/* An unset name is passed over. */
void oids_add(struct oids *list, const struct oid *oid);
void oids_add_all(struct oids *list, const struct oids *more);
/* Add the name at the start of each line that has one. */
void oids_parse(struct oids *list, const char *lines);
/* Sort and drop repeats, for oids_search. */
void oids_sort(struct oids *list);
bool oids_search(const struct oids *sorted, const struct oid *oid);
/* One line each, after `prefix`: "^" excludes them from a walk. */
void oids_format(const struct oids *list, const char *prefix, struct buf *lines);
void oids_free(struct oids *list);

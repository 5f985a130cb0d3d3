/* Lists of refs, and changes to them. */
#pragma once

#include "worktree/git/git.h"

enum { REFS_FILE_LIMIT = 512 * 1024 * 1024 };

struct ref {
	char *name;
	struct oid oid;
	char *target; /* of a symbolic ref, else NULL */
};

/* Sorted by name, except between refs_add and refs_sort. */
struct refs {
	struct ref *items;
	size_t len, cap;
};

/* Whether git takes `name` as a full ref name. Such a name is also a safe relative path. */
bool ref_name_valid(const char *name);

void refs_add(struct refs *refs, const char *prefix, const char *name, const struct oid *oid);
void refs_sort(struct refs *refs);
struct ref *refs_find(const struct refs *refs, const char *name);
/* Never NULL: an absent ref has the unset name. */
const struct oid *refs_value(const struct refs *refs, const char *name);
/* Whether `name` cannot exist beside these, since one would be the other's folder. */
bool refs_clash(const struct refs *refs, const char *name);
bool refs_equal(const struct refs *a, const struct refs *b);
void refs_values(const struct refs *refs, struct oids *values);
void refs_free(struct refs *refs);

/* Lines of "OID NAME" or "OID NAME TARGET". */
int refs_parse(struct refs *refs, char *lines, struct error *err);
void refs_format(const struct refs *refs, struct buf *lines);
int refs_load(struct refs *refs, const char *path, struct error *err);
int refs_save(const struct refs *refs, const char *path, struct error *err);

/* The refs below `prefix`, or all if that is NULL. With `strict`, a broken ref is an error. */
int refs_list(const struct git *git, const char *prefix, bool strict, struct refs *refs,
	      struct error *err);
/* The same for those at or below any of `prefixes`. */
int refs_list_named(const struct git *git, const char *const *prefixes, bool strict,
		    struct refs *refs, struct error *err);

/* Add one compare-and-swap to a transaction. An unset `from` creates, and an unset `to` deletes. */
void refs_plan(struct buf *transaction, const char *name, const struct oid *from,
	       const struct oid *to);
/* Apply all of it or nothing. Symbolic refs are not followed. */
int refs_commit(const struct git *git, const struct buf *transaction, const char *reason,
		struct error *err);
/* For copies of the host's refs: a reflog would make their old values look like the agent's. */
int refs_commit_unlogged(const struct git *git, const struct buf *transaction, struct error *err);
int refs_swap(const struct git *git, const char *name, const struct oid *from, const struct oid *to,
	      const char *reason, struct error *err);

/* Make the refs below `prefix` exactly `wanted`, and check that they are. */
int refs_replace(const struct git *git, const char *prefix, const struct refs *wanted,
		 struct error *err);

struct git_head {
	struct oid oid; /* unset on a branch that has no commit yet */
	char *ref;      /* NULL if detached */
};

int git_head_read(const struct git *git, struct git_head *head, struct error *err);
int head_attach(const struct git *git, const char *ref, const char *reason, struct error *err);
int head_detach(const struct git *git, const struct oid *from, const struct oid *to,
		const char *reason, struct error *err);
void git_head_free(struct git_head *head);

/*
 * How restore makes the files that removal has deleted. A tracked file is written from its blob,
 * with no filter and whatever the attributes say, unless the archive's list `recipes` names it.
 * Each record there is a kind, a value, a space and a path.
 */
#pragma once

#include "worktree/private/confined_git.h"

#define RECIPES "recipes"

enum recipe_kind {
	RECIPE_CRLF = 'c',     /* the blob, with a carriage return before each line feed */
	RECIPE_LFS = 'l',      /* the LFS object that the value names */
	RECIPE_INCLUDED = 'i', /* a copy of the main checkout's file */
	RECIPE_UMASK = 'u',    /* for no one file: the value is the tree's umask, in octal */
	RECIPE_LINK = 'g',     /* for no one file: the path is where the tree's .git file pointed */
};

void recipe_add(struct strv *recipes, enum recipe_kind kind, const char *value, const char *path);
/* Whether RECIPE_CRLF makes the bytes of an open file from this blob. */
bool recipe_crlf_fits(int fd, const uint8_t *blob, size_t hash_bytes);

struct recipe {
	enum recipe_kind kind;
	const char *value, *path;
};

/* Empty for an archive of format 1, whose files git has to check out. */
struct recipes {
	struct recipe *items;
	size_t len, cap;
	struct strv records;
};

int recipes_load(const struct workspace *session, struct recipes *recipes, struct error *err);
/* The first of that kind, or NULL. */
const struct recipe *recipes_find(const struct recipes *recipes, enum recipe_kind kind);
void recipes_free(struct recipes *recipes);

/*
 * Write `missing`, a sorted list of paths in the confined git's index, below the open folder `top`.
 * That is at `folder` in the tree. Paths that have something unusual in the way are left in the
 * list. *indexed tells whether the index now has the status of every file.
 */
int recipes_write(const struct confined_git *confined, const struct recipes *recipes, int top,
		  const char *folder, struct strv *missing, bool *indexed, int64_t *bytes,
		  struct error *err);

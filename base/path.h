/* Path names. Whatever is returned as `char *` belongs to the caller. */
#pragma once

#include "base/strv.h"

char *path_join(const char *dir, const char *name) __attribute__((returns_nonnull));
char *path_dirname(const char *path);
const char *path_basename(const char *path);
/* Whether `path` is `dir` or lies below it. Compares names only. */
bool path_within(const char *path, const char *dir);
/* The same, for any of a sorted list of relative paths. */
bool path_within_any(const char *path, const struct strv *sorted);
/* Whether any of a sorted list of paths lies below `dir`. */
bool path_holds_any(const char *dir, const struct strv *sorted);
/* Whether a name matches any of `patterns`, which are separated by spaces. */
bool path_matches_any(const char *name, const char *patterns);

/* If *path is `from` or lies below it, make it the same path below `to`. Returns whether. */
bool path_move(char **path, const char *from, const char *to);

/* The user's home: $HOME, else the password database. NULL if neither knows. Borrowed. */
const char *path_home(void);
/* A copy of `path`, with the home in place of a leading "~/". */
char *path_expand_home(const char *path);
/* `name` below the folder that an XDG variable names, else below `fallback` in the home. */
char *path_xdg(const char *variable, const char *fallback, const char *name);
/* This program's own file, or the one that an upgrade has put in its place. Else NULL. */
char *path_self(void);
/*
 * The first executable file of that name in the absolute folders of `search`, which is a list like
 * PATH, or NULL for PATH itself. An absolute `name` stands for itself. NULL if there is none.
 */
char *path_find_program(const char *search, const char *name);

/* Embed it in a struct of your own, and find that again with CONTAINER_OF. Any thread may ask. */
struct path_test {
	bool (*holds)(const struct path_test *self, const char *path);
};

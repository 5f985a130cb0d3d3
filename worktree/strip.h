/*
 * Deletes from a tree what is proven to be rebuildable, and nothing else. Whatever the plan does
 * not name, including anything unforeseen, stays.
 */
#pragma once

#include <time.h>

#include "worktree/survey.h"

struct strip_plan {
	struct timespec surveyed; /* a file that has changed since then stays */
	struct strv files;        /* tracked and unchanged; sorted */
	struct strv caches;       /* sorted */
};

/* The time to put in a plan: take it before the survey. */
struct timespec strip_now(void);

/* The survey's caches, but for those with a repository inside, which may hold unsaved work. */
void strip_find_caches(const struct survey *survey, struct strv *caches);

/* Pins the LFS objects of the files that it names. */
int strip_plan_make(const struct view *view, const struct survey *survey, struct timespec surveyed,
		    struct strip_plan *plan, struct error *err);
int strip_plan_save(const struct strip_plan *plan, int dir_fd, const char *name, struct error *err);
int strip_plan_load(struct strip_plan *plan, int dir_fd, const char *name, struct error *err);
void strip_plan_free(struct strip_plan *plan);

/* Can be repeated after an interruption. */
int strip_tree(const char *tree, const struct strip_plan *plan, struct error *err);

/* Delete each of `paths` below `root`, through no symbolic link. */
int strip_paths(const char *root, const char *const *paths, struct error *err);

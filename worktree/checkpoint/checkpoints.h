/*
 * A session's checkpoints. Each names the one that the tree was at when it was made, so that
 * undoing follows the work back and never returns to what was undone before.
 */
#pragma once

#include <time.h>

#include "worktree/checkpoint/state.h"
#include "worktree/checkpoint/vault.h"

enum { CHECKPOINTS_MAX = 100 };

enum checkpoint_cause {
	CAUSE_START,
	CAUSE_TURN,
	CAUSE_END,
	CAUSE_SAVE,
	CAUSE_UNDO,
	CAUSE_UPDATE,
	CAUSE_COUNT,
};

struct checkpoint {
	int64_t number;
	int64_t parent; /* 0 for none */
	time_t created_at;
	enum checkpoint_cause cause;
	char *message;         /* may be NULL */
	int64_t files_changed; /* since its parent */
	bool is_kept;          /* for good: it was saved by hand, or an undo left it */
	struct tree_state state;
};

/* Oldest first. */
struct checkpoints {
	struct checkpoint *items;
	size_t len, cap;
	int64_t position; /* the one that was last made or gone back to; 0 for none */
	int64_t last;     /* the highest number ever given */
	int64_t dropped;  /* since the vault last shrank */
};

/* Note that a new tree is exactly its base commit, which saves making its first checkpoint now. */
void checkpoints_mark_pristine(const struct workspace *space);
void checkpoints_forget_pristine(const struct workspace *space);
bool checkpoints_exist(const struct workspace *space);

int checkpoints_load(const struct workspace *space, struct checkpoints *list, struct error *err);
/* The same, and make the first one of a tree that was marked as pristine. */
int checkpoints_open(struct vault *vault, struct checkpoints *list, struct error *err);
/* Also drops the oldest past CHECKPOINTS_MAX. */
int checkpoints_save(struct vault *vault, struct checkpoints *list, struct error *err);
void checkpoints_free(struct checkpoints *list);

struct checkpoint *checkpoints_find(const struct checkpoints *list, int64_t number);
/* The nearest that is left of those that led to it, or NULL. */
struct checkpoint *checkpoints_before(const struct checkpoints *list,
				      const struct checkpoint *checkpoint);
/* Make `state` the position, by adding it unless it is that already and is not saved by hand. */
int checkpoints_add(const struct vault *vault, struct checkpoints *list,
		    const struct tree_state *state, enum checkpoint_cause cause, struct error *err);
/* For a session that is being removed. Once its work has merged, only the kept ones stay. */
int checkpoints_put_away(const struct workspace *space, bool has_merged, struct error *err);

const char *checkpoint_cause_name(enum checkpoint_cause cause);

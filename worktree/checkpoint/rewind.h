/* Puts a tree's files, index and HEAD into a state that a vault holds. */
#pragma once

#include "worktree/checkpoint/capture.h"

struct rewind_report {
	struct strv changed; /* paths that were written or deleted */
	struct strv blocked; /* paths that stay as they are, since they could not be saved */
	struct strv notes;
};

/*
 * `capture` has just been taken, with `also` set to the target if the vault is its own, and has
 * been saved. Ignored files stay, and so does all that either state left out.
 */
int rewind_to(struct capture *capture, const struct vault *source, const struct tree_state *target,
	      struct rewind_report *report, struct error *err);
/* Only HEAD and the index of the capture's repository number `place`. `reason` is for the reflog.
 */
int rewind_git(struct capture *capture, size_t place, const struct vault *source,
	       const struct repo_state *target, const char *reason, struct error *err);
void rewind_report_free(struct rewind_report *report);

/* Host git that sees the repository's objects, but writes new ones to a folder that goes again. */
#pragma once

#include "worktree/git/git.h"

struct quarantine {
	struct git git;
	char *objects;
};

/* The folder is made below `scratch`. */
int quarantine_open(struct quarantine *quarantine, const char *common_dir, const char *scratch,
		    struct error *err);
/* Move its objects into the repository, durably. `scratch` must be on the same filesystem. */
int quarantine_admit(const struct quarantine *quarantine, struct error *err);
void quarantine_free(struct quarantine *quarantine);

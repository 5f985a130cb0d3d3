/* What the checks share. A new check is one function here, and one line in doctor.c. */
#pragma once

#include "sessions/doctor/doctor.h"

struct checkup {
	struct store *store;
	struct scope scope; /* where we were started; empty if that cannot be told */
	char *former_root;  /* where the store was, if it has moved */
	bool dry_run;
	const char *check;       /* the one that is running */
	struct session *session; /* that it is looking at, or NULL */
	struct findings *findings;
};

/* Record a problem, as one that needs a person. Valid until the next is recorded. */
struct finding *checkup_found(struct checkup *checkup, const char *format, ...) PRINTF_LIKE(2, 3);
/* Say what to do about it. The finding takes `command`, which may be NULL. */
void finding_advise(struct finding *finding, const char *detail, char *command);
/*
 * Announce the repair of the last problem, and return whether to make it: not in a dry run, nor
 * under a running command. If the check then fails, the problem is left to a person after all.
 */
bool checkup_may_repair(struct checkup *checkup, const char *repair);

/* Needs no store. */
int check_machine(struct checkup *checkup, struct error *err);

/* Opens the store. With --dry-run and a damaged database, *usable is false. */
int check_database(struct checkup *checkup, bool *usable, struct error *err);

/* Check the settings of the user, the organisation and the repository that we are in. */
int check_settings(struct checkup *checkup, struct error *err);

/* These check the whole store. */
int check_disk(struct checkup *checkup, struct error *err);
int check_leftovers(struct checkup *checkup, struct error *err);
int check_intents(struct checkup *checkup, struct error *err);
int check_orphan_folders(struct checkup *checkup, struct error *err);
int check_orphan_pools(struct checkup *checkup, struct error *err);
int check_stale_remotes(struct checkup *checkup, struct error *err);

/* These check checkup->session, whose LOCK_CHANGE is held. */
int check_store_moved(struct checkup *checkup, struct error *err);
int check_pools(struct checkup *checkup, struct error *err);
int check_repository(struct checkup *checkup, struct error *err);
int check_tree_moved(struct checkup *checkup, struct error *err);
int check_worktree_record(struct checkup *checkup, struct error *err);
int check_git_file(struct checkup *checkup, struct error *err);
int check_submodule_git_files(struct checkup *checkup, struct error *err);
int check_remote(struct checkup *checkup, struct error *err);
int check_checkout(struct checkup *checkup, struct error *err);
int check_git_locks(struct checkup *checkup, struct error *err);
int check_tree_deleted(struct checkup *checkup, struct error *err);
int check_label(struct checkup *checkup, struct error *err);

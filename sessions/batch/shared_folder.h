/*
 * The folder through which a batch's submitter and its Slurm jobs talk. It holds no key.
 *
 *   sessions                    this program
 *   plan.json                   what the tasks have in common; written last
 *   settings.json, policy.json  the settings that count on a node, and the organisation's
 *   base.bundle, shallow        the base commit, and where a shallow history ends
 *   identity                    the user's name and address, as git config
 *   tasks/ROUND-INDEX           one task of one job array: its result's name, its own, and its work
 *   results/TASK-ATTEMPT/       what came back (result.h); a job renames it into place when whole
 *   logs/                       what the jobs printed
 */
#pragma once

#include "sessions/batch/plan.h"

#define SHARED_PROGRAM "sessions"
#define SHARED_PLAN "plan.json"
#define SHARED_SETTINGS "settings.json"
#define SHARED_POLICY "policy.json"
#define SHARED_BUNDLE "base.bundle"
#define SHARED_SHALLOW "shallow"
#define SHARED_IDENTITY "identity"
#define SHARED_TASKS "tasks"
#define SHARED_RESULTS "results"
#define SHARED_LOGS "logs"

/* A path for a new batch, which nothing has yet. The caller frees. */
char *shared_folder_choose(const struct store *store, const struct config *config);
/* Fill it, unless it is complete. Refuses settings that hold a secret. */
int shared_folder_fill(const struct store *store, const struct batch *batch, struct error *err);
/* What a task's present attempt is called in `results`. The caller frees. */
char *shared_result_name(const struct batch_task *task);

/*
 * What a Slurm job writes back, as a folder, and how that becomes a session on the submitter.
 *
 *   status.json    how it ended, its refs and HEAD, and the size of each other file
 *   git.tar        the objects and reflogs of its private git directory
 *   files.tar      the files that differ from HEAD, byte for byte
 *   deleted        the files of HEAD that are gone
 *   log            what it printed
 *   conversation   its transcript, if its agent's can be moved
 *
 * All of it is untrusted. The archives are opened only in the new session's confined git, and its
 * commits then reach the host as any session's do.
 */
#pragma once

#include "sessions/batch/plan.h"

#define RESULT_STATUS "status.json"
#define RESULT_GIT "git.tar"
#define RESULT_FILES "files.tar"
#define RESULT_DELETED "deleted"
#define RESULT_LOG "log"
#define RESULT_CONVERSATION "conversation"

enum { RESULT_LOG_BYTES = 8 * 1024 * 1024 };

/* Fill the empty, open folder `dir` for a task that has ended. It need not have a session. */
int result_write(struct store *store, const struct batch_task *task, int dir, struct error *err);

/* Start it zeroed. */
struct result {
	int dir; /* borrowed */
	cJSON *status;
	int64_t bytes, seconds;
	int exit_code;
	const char *detail; /* may be NULL */
	bool has_work;      /* otherwise its job could make no session */
};

/* Fails unless it is whole. */
int result_open(struct result *result, int dir, struct error *err);
/* Put it into a session that was made for it. After an interruption this can be done again. */
int result_apply(const struct result *result, struct store *store, struct session *session,
		 struct error *err);
void result_free(struct result *result);

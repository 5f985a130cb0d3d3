/* What all tasks of a batch have in common, and the session that each of them gets from that. */
#pragma once

#include "db/batches.h"
#include "sessions/run/new_session.h"

/* Start it zeroed. It owns all that it points to. */
struct batch {
	int64_t id; /* 0 until it is stored */
	struct scope scope;
	char *base, *base_commit;
	struct policy_flags flags;
	bool is_clone;
	bool has_warmth; /* `warmth` counts, and not the setting */
	enum warmth warmth;
	char *start_folder; /* from the top of the tree, or NULL */
	bool removes_untouched;
	int64_t jobs;        /* 0 for the default */
	int64_t timeout;     /* seconds for each task, or 0 */
	char *shared_folder; /* NULL unless it runs on Slurm */
	struct strv sbatch;  /* the user's own arguments */
};

/* All but its id, as JSON and back. The caller frees. */
char *batch_format(const struct batch *batch);
int batch_parse(const char *text, struct batch *batch, struct error *err);
/* For `id` 0, the latest of the repository `git_dir` or, if that is NULL, of any. */
int batch_load(struct store *store, int64_t id, const char *git_dir, struct batch *batch,
	       struct error *err);
void batch_free(struct batch *batch);

/* One task on its way into a session. Start it zeroed, and do not move it. */
struct batch_start {
	struct new_session new;
	cJSON *work;
	struct strv command;
};

/* Make `start` ready for new_session_create. It borrows from `batch` and `name`. */
int batch_start_prepare(struct batch_start *start, const struct batch *batch, const char *name,
			const char *work, struct error *err);
void batch_start_free(struct batch_start *start);

/* A session that was made for the task, by a process that was killed before it said so. Or 0. */
int64_t batch_find_unrecorded(struct store *store, const struct batch *batch,
			      const struct batch_task *task, const char *name);
/* Store that it has ended: as done if `exit_code` is 0, else as failed. `detail` may be NULL. */
int batch_task_end(struct store *store, struct batch_task *task, int exit_code, const char *detail,
		   struct error *err);
/* Fails if the store's disk is nearly full, or would be with `bytes` more. */
int batch_check_room(const struct store *store, int64_t bytes, struct error *err);
/* If the batch asks for that and nothing was changed. A session that has to stay is no failure. */
void batch_remove_untouched(struct store *store, const struct batch *batch,
			    struct session *session);

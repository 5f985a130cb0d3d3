/* Each driver's half of feedback.h, and what those have in common. Internal to pr/. */
#pragma once

#include "pr/driver.h"

int github_read_feedback(const struct forge_repo *repo, const struct pull_request *pull,
			 enum feedback_depth depth, struct pr_feedback *feedback,
			 struct error *err);
int gitlab_read_feedback(const struct forge_repo *repo, const struct pull_request *pull,
			 enum feedback_depth depth, struct pr_feedback *feedback,
			 struct error *err);
int gitea_read_feedback(const struct forge_repo *repo, const struct pull_request *pull,
			enum feedback_depth depth, struct pr_feedback *feedback, struct error *err);

enum author_access gitlab_author_access(const struct forge_repo *repo,
					const struct pr_comment *comment);
/* `author_access` for GitHub and Gitea. */
enum author_access feedback_collaborator_access(const struct forge_repo *repo,
						const struct pr_comment *comment);
/* Set the `access` of every comment, asking once for each author. */
void feedback_find_access(const struct forge_repo *repo, struct pr_feedback *feedback);

/* Count one check, and list it if it has failed. The strings may be NULL. */
void feedback_add_check(struct pr_feedback *feedback, enum pr_checks state, const char *name,
			const char *summary, const char *url);
/* Count the commit statuses of GitHub and Gitea, which are the latest for each name. */
int feedback_read_statuses(const struct forge_repo *repo, const char *commit,
			   struct pr_feedback *feedback, struct error *err);

/*
 * Add a comment from the members that all three forges give it, and return it for the caller to
 * complete. NULL if it has no text. `kind` tells apart ids that are counted separately.
 */
struct pr_comment *feedback_add_comment(struct pr_feedback *feedback, const char *kind,
					const cJSON *item);
/*
 * Take the review state from the reviews of GitHub or Gitea, oldest first, and add the texts that
 * still stand. `counts` says whether the forge heeds a review's verdict.
 */
void feedback_add_reviews(struct pr_feedback *feedback, const cJSON *reviews,
			  bool (*counts)(const cJSON *review));

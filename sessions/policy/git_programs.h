/*
 * The programs that the user's hooks, filters and drivers call. They are found once, in the user's
 * own set-up, by the words of each command and script, and listed in the session's folder.
 */
#pragma once

#include "sessions/policy/access.h"
#include "worktree/git/gitconfig.h"

/* Find them. `hooks` is the folder from which git on the host takes its hooks. */
int git_programs_find(const struct workspace *space, const struct git_settings *settings,
		      const char *hooks, struct error *err);
/* Show each with what it needs. */
void git_programs_add(const struct access *access);
/* If a filter is among them, record for our own git what it must show: see filter_tools.h. */
int git_programs_record_filters(const struct store *store, const struct session *session,
				const struct sandbox_settings *settings, struct error *err);

bool git_programs_exist(const struct workspace *space);
/* Add a sentence for each that a session with this policy will not find. */
void git_programs_missing(const struct workspace *space, const struct sandbox_policy *policy,
			  struct strv *notes);

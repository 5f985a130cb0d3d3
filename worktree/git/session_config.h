/*
 * Which of the user's git settings a session gets: all that are neither secret nor unable to work
 * inside. Nothing here makes a system call.
 */
#pragma once

#include "worktree/git/gitconfig.h"

/* Zeroed, it describes an ordinary session with a sandbox. */
struct session_config_choice {
	bool short_list;    /* for untrusted code: only the identity, line ends and a few habits */
	bool unconfined;    /* git has the user's keys and files, so signing works as it is */
	bool has_crypt_key; /* git-crypt's filter can run */
	const char *checkout; /* a hook folder in it is the tree's own; may be NULL */
};

enum setting_fate {
	SETTING_COPIED,
	SETTING_REPLACED, /* the private git directory has a value of its own */
	SETTING_OUTSIDE,  /* it is about credentials, transfers or signing, which the host does */
	SETTING_SECRET,
	SETTING_UNUSABLE, /* it names something that only the host has */
	SETTING_NOT_LISTED,
};

enum setting_fate session_config_fate(const struct git_setting *setting,
				      const struct session_config_choice *choice);
/* Why a setting with that fate is withheld, or NULL if it is not. */
const char *session_config_reason(enum setting_fate fate);

/* core.hooksPath as a folder of the tree, or NULL if it is unset or lies elsewhere. Borrowed. */
const char *session_config_hooks_in_tree(const struct git_settings *host,
					 const struct session_config_choice *choice);

/* Append the config of a private git directory. */
void session_config_local(const struct git_settings *host,
			  const struct session_config_choice *choice, struct buf *file);
/* Append the session's ~/.gitconfig, for the other repositories that its agent makes. */
void session_config_global(const struct git_settings *host,
			   const struct session_config_choice *choice, struct buf *file);

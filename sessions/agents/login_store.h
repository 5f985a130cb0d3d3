/*
 * One login for each agent, in the store's `logins`. Sessions get it mounted, since copies of a
 * refresh token sign each other out. A file at the top of the state folder is mounted by itself, so
 * it can only be written in place. Of a file in a folder, that folder is mounted. A preset with
 * login.copy has nothing mounted: agent_home_prepare copies its files.
 */
#pragma once

#include "base/buf.h"
#include "sandbox/policy.h"
#include "sessions/presets/preset.h"
#include "sessions/store/store.h"

/* The caller frees. */
char *login_folder(const struct store *store, const struct agent_preset *preset);
bool login_is_stored(const struct store *store, const struct agent_preset *preset);
/* A key on the host comes first, since that stays outside. */
bool login_is_used(const struct store *store, const struct agent_preset *preset);
/* Fails if code under review would get a login that has login.power. */
int login_check_review(const struct store *store, const struct agent_preset *preset,
		       struct error *err);
/* One of login.files. `content` stays empty if that is not stored. */
int login_read(const struct store *store, const struct agent_preset *preset, const char *name,
	       struct buf *content, struct error *err);

/* Take the login out of the home in which it was made. Fails if there is none. */
int login_save(const struct store *store, const struct agent_preset *preset, const char *home,
	       struct error *err);
void login_grant(const struct store *store, const struct agent_preset *preset, const char *home,
		 enum sandbox_access access, struct sandbox_policy *policy);
/* Mounting leaves empty files in a home, which an agent would take for a damaged login. */
void login_drop_placeholders(const struct agent_preset *preset, int home);

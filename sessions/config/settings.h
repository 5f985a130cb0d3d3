/* The settings that hold for a repository or for one session: every layer, in its order. */
#pragma once

#include "sessions/config/config.h"
#include "sessions/config/flags.h"
#include "sessions/store/session.h"

/*
 * In the store of a Slurm job: the submitter's settings, which count in place of the user's file,
 * and the submitter's organisation's, which count as well as the node's. There, Slurm limits memory
 * and CPU.
 */
#define SETTINGS_OF_JOB "job-settings.json"
#define POLICY_OF_JOB "job-policy.json"

/* Only the user's settings and the repository's. `repo` may be NULL. */
int settings_load_below_flags(const struct store *store, const char *repo, struct config *config,
			      struct error *err);

/*
 * What a new session with `flags` would get, which also checks the flags. `repo` is the main
 * checkout; it and `flags` may be NULL. The session is sandboxed if config->sandbox.enabled.on.
 */
int settings_load(const struct store *store, const char *repo, const struct policy_flags *flags,
		  struct config *config, struct error *err);

/* Reads files only, and no database, so the gateway may call it. Any faulty rule is an error. */
int session_settings(const struct store *store, const struct session *session,
		     struct config *config, struct error *err);
/* The same, if the session had these flags in place of its own. */
int session_settings_with(const struct store *store, const struct session *session,
			  const struct policy_flags *flags, struct config *config,
			  struct error *err);

/*
 * Give the session the cleanup settings of `user`, and the cleanup.caches of its repository's
 * trusted file. A file that cannot be read adds none, so more is archived and nothing more is
 * destroyed.
 */
void session_choose_drop_rules(const struct store *store, struct session *session,
			       const struct config *user);

/* Say, once in a process, what does not count for want of trust. settings_load does so itself. */
void settings_note_untrusted(const struct store *store, const struct config *config);

/* The session's file of policy flags, which `allow` replaces by rename. The caller frees. */
char *session_flags_path(const struct session *session);
/* Without a file there are no flags. Whether it has a sandbox is in its row, not in the file. */
int session_flags_load(const struct session *session, struct policy_flags *flags,
		       struct error *err);
/* The session's folder must exist. */
int session_flags_save(const struct session *session, const struct policy_flags *flags,
		       struct error *err);
/*
 * Add `given` to the session's flags or, with `reset`, put it in their place. `old` and `new` get
 * the flags before and after, and `config` the settings that now hold.
 */
int session_flags_change(struct store *store, struct session *session,
			 const struct policy_flags *given, bool reset, struct policy_flags *old,
			 struct policy_flags *new, struct config *config, struct error *err);

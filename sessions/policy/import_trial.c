#include "sessions/policy/import_trial.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/config/pattern.h"
#include "sessions/config/settings.h"
#include "sessions/policy/confine.h"

/* The checkout that `path` is the top of, or else the current one if `path` lies in it or above. */
static const char *checkout_at(const struct import_trial *trial, const char *path)
{
	const char *current = trial->scope->repo.path;

	if (fs_has(path, ".git"))
		return path;
	return current && (path_within(path, current) || path_within(current, path)) ? current
										     : NULL;
}

static const char *denial_difference(const struct import_trial *trial, const char *path)
{
	const char *current = trial->scope->repo.path;

	if (path_home() && path_within(path_home(), path))
		return "also hides the toolchains and the agents that are installed there";
	if (current && path_within(path, current))
		return "is in your checkout, and a session's tree has its own copy of what git "
		       "tracks: deny it by a relative path too";
	return NULL;
}

/* In VS Code the agent works in the checkout, and here a session is meant to leave it alone. */
static int spare_checkouts(const struct import_trial *trial, const struct sandbox_policy *policy,
			   const char *text, struct error *err)
{
	VEC_EACH(rule, &policy->rules) {
		const char *checkout =
			rule->effect == SANDBOX_READWRITE ? checkout_at(trial, rule->path) : NULL;

		if (checkout)
			return err_set(err,
				       "'%s' would let every session overwrite your checkout '%s'. "
				       "A session writes in its own tree",
				       text, checkout);
	}
	return 0;
}

static int spare_system(const struct sandbox_policy *policy, const char *text, struct error *err)
{
	for (const char *const *needed = ARGV("/bin/sh", "/usr/bin/env", "/lib", "/lib64"); *needed;
	     needed++) {
		auto_free char *real = realpath(*needed, NULL);

		VEC_EACH(rule, &policy->rules)
			if (real && rule->effect == SANDBOX_DENIED && path_within(real, rule->path))
				return err_set(err,
					       "'%s' would hide %s, without which no command runs",
					       text, *needed);
	}
	return 0;
}

static int try_path(const struct import_judge *self, const char *key, const char *text,
		    const char **difference, struct error *err)
{
	const struct import_trial *trial = CONTAINER_OF(self, const struct import_trial, judge);
	auto_free char *nowhere = path_join(trial->store->root, "no-repository");
	const struct scope none = { .repo = { .path = nowhere, .common_dir = nowhere } };
	AUTO(sandbox_settings) settings = { 0 };
	AUTO(sandbox_policy) policy = { 0 };
	AUTO(pattern) pattern = { 0 };
	AUTO(session) session = { 0 };
	bool denies = str_ends(key, "deniedPaths");
	struct rule_list *granted = str_ends(key, "readonlyPaths") ? &settings.readonly_paths
								   : &settings.readwrite_paths;

	rule_list_add(denies ? &settings.denied_paths : granted, text, LAYER_USER, NULL);
	session_preview(trial->store, trial->scope->repo.path ? trial->scope : &none, true,
			&session);
	if (confine_preview(trial->store, &session, &settings, &policy, err) < 0)
		return err_wrap(err, "with '%s', no session would start", text);
	if (pattern_parse(text, path_home(), session.space.tree, &pattern, err) < 0 ||
	    (denies && spare_system(&policy, text, err) < 0))
		return -1;
	if (granted == &settings.readonly_paths && path_within(pattern.base, session.space.tree))
		*difference = "is read-only only if it exists when the session starts";
	if (denies && (!pattern.parts.len || path_within(pattern.base, session.space.checkout)))
		*difference = denial_difference(trial, pattern.base);
	return spare_checkouts(trial, &policy, text, err);
}

void import_trial_open(struct import_trial *trial, const struct store *store,
		       const struct scope *scope)
{
	const struct policy_flags unconfined = { .no_sandbox = true };
	AUTO(config) without = { 0 };
	AUTO(config) user = { 0 };

	*trial = (struct import_trial){
		{ .try_path = try_path, .home = path_home() }, store, scope, false
	};
	trial->judge.lacks_sandbox = config_load(&user, NULL) == 0 && !user.sandbox.enabled.on;
	VEC_EACH(rule, &user.sandbox.allowed_domains)
		trial->allows_every_domain |= str_eq(rule->text, "*");
	trial->judge.needs_sandbox =
		settings_load(store, scope->repo.path, &unconfined, &without, NULL) < 0;
}

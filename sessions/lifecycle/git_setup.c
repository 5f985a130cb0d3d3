/* What of the user's git set-up a new session gets, and what it is told of the rest. */
#include "base/fs.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/lifecycle/creation.h"
#include "sessions/policy/git_programs.h"
#include "worktree/private/hooks.h"

/* Without a sandbox the key is within reach anyway. */
bool git_setup_may_have_crypt_key(const struct creation *creation)
{
	const struct workspace *space = &creation->session->space;
	auto_free char *keys = path_join(space->common_dir, "git-crypt");

	if (!fs_is_dir(AT_FDCWD, keys) || creation->request->flags->review)
		return false;
	VEC_EACH(rule, &creation->request->config->sandbox.readonly_paths) {
		auto_free char *real = realpath(rule->text, NULL);

		if (str_eq(real, keys))
			return true;
	}
	if (!space->confined)
		return true;
	auto_free char *word = text_shell_word(keys);
	store_note(creation->store,
		   "The files of git-crypt stay locked. To give a new session the key: "
		   "--allow-read %s",
		   word);
	return false;
}

int git_setup_find_programs(const struct creation *creation, struct error *err)
{
	const struct workspace *space = &creation->session->space;
	const char *in_tree = session_config_hooks_in_tree(
		&creation->source.settings,
		&(struct session_config_choice){ .checkout = space->checkout });
	auto_free char *hooks = in_tree ? path_join(space->checkout, in_tree)
					: path_join(space->private_git_dir, HOOKS_FROM_ELSEWHERE);

	if (!space->confined || creation->request->flags->review)
		return 0;
	if (git_programs_find(space, &creation->source.settings, hooks, err) < 0)
		return -1;
	return git_programs_record_filters(creation->store, creation->session,
					   &creation->request->config->sandbox, err);
}

void git_setup_say_what_is_withheld(const struct creation *creation)
{
	const struct git_settings *settings = &creation->source.settings;
	const struct workspace *space = &creation->session->space;
	const char *hooks = session_config_hooks_in_tree(
		settings, &(struct session_config_choice){ .checkout = space->checkout });
	const struct sandbox_settings *sandbox = &creation->request->config->sandbox;
	auto_strv secret = { 0 };

	if (hooks && !sandbox->review && fs_has_dir(space->checkout, hooks) &&
	    !fs_has_dir(space->tree, hooks))
		store_note(creation->store,
			   "Your hooks will not run: the session's base has no '%s', and git does "
			   "not ignore it.",
			   hooks);
	if (!space->confined)
		return;
	if (fs_has(space->dir, WORKSPACE_SIGNS) && !sandbox->sign_commits.on)
		store_note(creation->store, "The session's commits will not be signed (%s).",
			   sandbox->sign_commits.origin.where);
	if (git_setting_is_true(git_settings_get(settings, "tag.gpgsign")) ||
	    git_setting_is_true(git_settings_get(settings, "tag.forcesignannotated")))
		store_note(creation->store,
			   "Tags that are made in the session will not be signed.");
	VEC_EACH(setting, settings)
		if (!sandbox->review &&
		    session_config_fate(setting, &(struct session_config_choice){ 0 }) ==
			    SETTING_SECRET)
			strv_add_owned(&secret, secret_redact(setting->key));
	strv_sort(&secret);
	auto_free char *keys = strv_join(&secret, ", ");
	if (secret.len)
		store_note(creation->store,
			   "These git settings may hold secrets, so the session does not get them: "
			   "%s. A hook that reads one may let more through.",
			   keys);
}

#include "sessions/agents/home.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/agents/home_files.h"
#include "sessions/agents/home_filter.h"
#include "sessions/agents/home_key.h"
#include "sessions/agents/home_settings.h"
#include "sessions/agents/login_store.h"

struct mover {
	const struct store *store;
	const struct agent_preset *preset;
	struct agent_values values;
	int home;
	struct home_copy copy;
	struct strv dropped;
};

static void mover_free(struct mover *mover)
{
	fd_close(&mover->home);
	strv_free(&mover->dropped);
}

static int check_key(const struct agent_preset *preset, const char *variable, struct error *err)
{
	auto_free char *url = NULL;

	for (const char *at = str_or(getenv(variable), ""); *at; at++)
		if (*at < ' ' || *at > '~')
			return err_set(err,
				       "%s holds a line end or another character that no key has",
				       variable);
	return agent_key_upstream(preset, &url, err);
}

int agent_home_check(const struct store *store, const struct agent_preset *preset,
		     struct error *err)
{
	const char *variable = agent_key_variable(preset);
	auto_free char *names = strv_join(&preset->api.key_from, " or ");
	bool can_log_in = preset->login.len && preset->login_files.len;

	if (variable)
		return check_key(preset, variable, err);
	if ((!*names && !can_log_in) || login_is_stored(store, preset))
		return 0;
	if (!*names)
		return err_set(err, "%s is not signed in: run 'sessions login %s'", preset->name,
			       preset->name);
	error_set(err, ERROR_FAILURE, "%s has no API key: set %s", preset->name, names);
	return can_log_in ? err_hint(err, "Or sign in once for all sessions: sessions login %s",
				     preset->name)
			  : -1;
}

const char *agent_home_api(const struct agent_preset *preset)
{
	return agent_key_variable(preset) ? AGENT_API_URL : NULL;
}

/* The preset's defaults for a file of the home, or NULL. */
static char *defaults_for(const struct mover *mover, const char *path)
{
	VEC_EACH(file, &mover->preset->files)
		if (str_eq(str_after(file->path, AGENT_HOME_DEFAULTS), path))
			return agent_expand_quoted(file->content, &mover->values);
	return NULL;
}

static char *with_defaults(const struct mover *mover, const char *path, const char *text)
{
	auto_free char *defaults = defaults_for(mover, path);
	auto_json cJSON *ours = NULL;
	auto_json cJSON *users = NULL;

	if (!defaults || json_parse(defaults, strlen(defaults), &ours, NULL) < 0 ||
	    json_parse(text, strlen(text), &users, NULL) < 0)
		return str_dup(text);
	home_fill_json(users, ours);
	return json_print(users);
}

static int bring(struct mover *mover, const char *from, const char *path, struct error *err)
{
	auto_error fault = { 0 };
	auto_buf kept = { 0 };

	if (!home_is_settings(path))
		return home_copy(&mover->copy, from, mover->home, path, err);
	if (home_settings_read(from, &kept, &mover->dropped, &fault) < 0)
		store_note(mover->store, "%s does not get '%s': %s", mover->preset->name, from,
			   fault.message);
	if (!kept.len)
		return 0;
	auto_free char *text = with_defaults(mover, path, kept.data);
	return home_add_file(mover->home, path, text, err);
}

/* The folder that state.env names, or NULL. */
static const char *moved_folder(const struct agent_preset *preset)
{
	const char *named = preset->state_env ? getenv(preset->state_env) : NULL;

	return named && *named == '/' ? named : NULL;
}

static char *users_state(const struct agent_preset *preset)
{
	const char *moved = moved_folder(preset);

	if (!moved)
		return path_join(path_home(), preset->state_dir);
	return preset->state_env_dir ? path_join(moved, preset->state_env_dir) : str_dup(moved);
}

static int bring_all(struct mover *mover, struct error *err)
{
	const struct agent_preset *preset = mover->preset;

	VEC_EACH(name, &preset->state_copy) {
		auto_free char *state = users_state(preset);
		auto_free char *from = path_join(state, *name);
		auto_free char *path = path_join(preset->state_dir, *name);

		if (!strv_has(&preset->login_files, *name) && bring(mover, from, path, err) < 0)
			return -1;
	}
	VEC_EACH(name, &preset->home_copy) {
		auto_free char *from = path_join(str_or(moved_folder(preset), path_home()), *name);

		if (!fs_exists(AT_FDCWD, from))
			str_take(&from, path_join(path_home(), *name));
		if (bring(mover, from, *name, err) < 0)
			return -1;
	}
	return 0;
}

static int add_defaults(const struct mover *mover, struct error *err)
{
	VEC_EACH(file, &mover->preset->files) {
		const char *path = str_after(file->path, AGENT_HOME_DEFAULTS);
		auto_free char *text = path ? defaults_for(mover, path) : NULL;

		if (text && home_add_file(mover->home, path, text, err) < 0)
			return -1;
	}
	return 0;
}

static void tell_what_is_missing(const struct mover *mover)
{
	auto_free char *names = strv_join(&mover->dropped, ", ");
	auto_free char *shown = text_printable(names);

	if (mover->dropped.len)
		store_note(mover->store,
			   "These settings may hold secrets, so %s does not get them: %s.",
			   mover->preset->name, shown);
	if (mover->copy.cut_short)
		store_note(mover->store,
			   "%s gets only part of your instructions and skills: the limits are %d "
			   "files, %d MiB and %d levels.",
			   mover->preset->name, HOME_MAX_FILES, HOME_MAX_MIB, HOME_MAX_DEPTH);
}

/* Some agents refuse to start without their state folder. */
static int make_state_folder(const struct mover *mover, struct error *err)
{
	auto_free char *inside = path_join(str_or(mover->preset->state_dir, "."), ".");
	auto_close int folder = home_open_parent(mover->home, inside, err);

	return folder < 0 ? -1 : 0;
}

int agent_home_prepare(const struct store *store, const struct session *session,
		       const struct agent_preset *preset, struct error *err)
{
	const struct workspace *space = &session->space;
	auto_free char *mark = str_format("%s/furnished-for-%s", space->dir, preset->name);
	auto_free char *state = path_join(space->home, str_or(preset->state_dir, "."));
	AUTO(mover)
	mover = { .store = store,
		  .preset = preset,
		  .values = { .tree = space->tree, .home = space->home, .state = state },
		  .home = -1 };

	if (!session->row.sandboxed)
		return 0;
	if (fs_mkdirs(AT_FDCWD, space->home, 0700, err) < 0)
		return -1;
	mover.home = fs_open_dir(AT_FDCWD, space->home, err);
	if (mover.home < 0)
		return -1;
	if (agent_key_variable(preset))
		login_drop_placeholders(preset, mover.home);
	if (fs_exists(AT_FDCWD, mark))
		return 0;
	if (make_state_folder(&mover, err) < 0 || (path_home() && bring_all(&mover, err) < 0) ||
	    add_defaults(&mover, err) < 0)
		return err_wrap(err, "cannot prepare '%s' for %s", space->home, preset->name);
	tell_what_is_missing(&mover);
	return fs_replace(AT_FDCWD, mark, "", 0, 0600, err);
}

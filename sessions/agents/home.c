#include "sessions/agents/home.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/json_parse.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/agents/api_key.h"
#include "sessions/agents/home_settings.h"
#include "sessions/agents/login_store.h"

static const char *const left_out[] = { ".git",
					".env",
					".netrc",
					".npmrc",
					".credentials.json",
					"oauth_creds.json",
					"auth.json",
					"credentials.json",
					NULL };

int home_open_parent(int home, const char *path, struct error *err)
{
	auto_free char *parent = path_dirname(path);
	auto_strv names = { 0 };

	strv_split(&names, path, '/');
	if (strv_has(&names, ".."))
		return err_set(err, "'%s' leads out of the home", path);
	return fs_mkdirs_beneath(home, parent, 0700, err);
}

/* Make a file, unless something has its name already. */
static int home_add_file(int home, const char *path, const char *text, struct error *err)
{
	auto_close int parent = home_open_parent(home, path, err);
	const char *name = path_basename(path);

	if (parent < 0)
		return -1;
	return fs_exists(parent, name) ? 0
				       : fs_replace(parent, name, text, strlen(text), 0600, err);
}

static bool is_left_out(const char *name)
{
	return str_in(name, left_out) || str_starts(name, ".env.");
}

static int copy_entry(struct home_copy *copy, const char *from, int parent, const char *name,
		      int depth, struct error *err)
{
	auto_free char *real = realpath(from, NULL);
	auto_strv names = { 0 };
	struct stat st;

	if (!real || stat(real, &st) < 0 || is_left_out(name) || is_left_out(path_basename(real)))
		return 0;
	if (depth > HOME_MAX_DEPTH || copy->files >= HOME_MAX_FILES ||
	    copy->bytes + st.st_size > (int64_t)HOME_MAX_MIB << 20) {
		copy->cut_short = true;
		return 0;
	}
	copy->files++;
	copy->bytes += st.st_size;
	if (S_ISREG(st.st_mode) && !fs_exists(parent, name))
		return fs_copy(AT_FDCWD, real, parent, name, err);
	if (!S_ISDIR(st.st_mode))
		return 0;
	auto_close int source = fs_open_dir(AT_FDCWD, real, err);
	auto_close int target = source < 0 ? -1 : fs_mkdirs_beneath(parent, name, 0700, err);
	if (target < 0 || fs_list(source, &names, err) < 0)
		return -1;
	VEC_EACH(each, &names) {
		auto_free char *path = path_join(real, *each);

		if (copy_entry(copy, path, target, *each, depth + 1, err) < 0)
			return -1;
	}
	return 0;
}

int home_copy(struct home_copy *copy, const char *from, int home, const char *path,
	      struct error *err)
{
	if (!fs_exists(AT_FDCWD, from))
		return 0;
	auto_close int parent = home_open_parent(home, path, err);
	return parent < 0 ? -1 : copy_entry(copy, from, parent, path_basename(path), 0, err);
}

struct mover {
	const struct store *store;
	const struct agent_preset *preset;
	struct agent_values values;
	int home;
	struct home_copy copy;
	struct strv dropped;  /* for fear of a secret */
	struct strv left_out; /* for any other reason */
};

static void mover_free(struct mover *mover)
{
	fd_close(&mover->home);
	strv_free(&mover->dropped);
	strv_free(&mover->left_out);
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

static char *with_defaults(const struct mover *mover, const char *path, const char *text,
			   bool defaults_win)
{
	auto_free char *defaults = defaults_for(mover, path);
	auto_json cJSON *ours = NULL;
	AUTO(json_document) users = { 0 };

	if (!defaults || json_parse(defaults, strlen(defaults), &ours, NULL) < 0 ||
	    json_parse_relaxed(text, strlen(text), &users, NULL) < 0)
		return str_dup(text);
	cJSON *winner = defaults_win ? ours : users.root;
	home_fill_json(winner, defaults_win ? users.root : ours);
	return json_print(winner);
}

static int bring(struct mover *mover, const char *from, const char *path, struct error *err)
{
	auto_error fault = { 0 };
	auto_buf kept = { 0 };
	auto_strv unused = { 0 };

	if (!home_is_settings(path))
		return home_copy(&mover->copy, from, mover->home, path, err);
	if (home_settings_read(from, &kept, &mover->dropped, &unused, &fault) < 0)
		store_note(mover->store, "%s does not get '%s': %s", mover->preset->name, from,
			   fault.message);
	auto_free char *names = strv_join(&unused, ", ");
	if (unused.len)
		strv_format(&mover->left_out, "%s in %s", names, from);
	if (!kept.len)
		return 0;
	auto_free char *text = with_defaults(mover, path, kept.data, false);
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

static bool has_content(const char *path)
{
	auto_close int folder = fs_open_dir(AT_FDCWD, path, NULL);
	auto_strv names = { 0 };

	return folder < 0 ? fs_exists(AT_FDCWD, path)
			  : fs_list(folder, &names, NULL) < 0 || names.len;
}

static void find_left_out(struct mover *mover)
{
	const struct agent_preset *preset = mover->preset;

	VEC_EACH(name, &preset->left_out) {
		const char *rest = preset->state_dir ? str_after(*name, preset->state_dir) : NULL;
		bool is_state = rest && *rest == '/';
		auto_free char *top = is_state ? users_state(preset) : str_dup(path_home());
		auto_free char *path = path_join(top, is_state ? rest + 1 : *name);

		if (has_content(path))
			strv_add(&mover->left_out, path);
	}
}

static int copy_login_file(const struct mover *mover, const char *name, bool is_wanted,
			   struct error *err)
{
	auto_free char *path = path_join(mover->preset->state_dir, name);
	auto_close int parent = home_open_parent(mover->home, path, err);
	auto_buf login = { 0 };

	if (parent < 0 ||
	    (is_wanted && login_read(mover->store, mover->preset, name, &login, err) < 0))
		return -1;
	if (!login.len) {
		unlinkat(parent, path_basename(path), 0);
		return 0;
	}
	/* The rest of the file is about the home in which the login was made. */
	auto_free char *text = with_defaults(mover, path, login.data, true);
	return fs_replace(parent, path_basename(path), text, strlen(text), 0600, err);
}

/* A copy is taken back once the user has signed out, or has a key. */
static int copy_login(const struct mover *mover, const struct session *session, struct error *err)
{
	const struct agent_preset *preset = mover->preset;
	auto_free char *mark = str_format("%s/has-login-of-%s", session->space.dir, preset->name);
	bool is_wanted = preset->login_is_copied && login_is_used(mover->store, preset);

	if (!is_wanted && !fs_exists(AT_FDCWD, mark))
		return 0;
	if (is_wanted && fs_replace(AT_FDCWD, mark, "", 0, 0600, err) < 0)
		return -1;
	VEC_EACH(name, &preset->login_files)
		if (copy_login_file(mover, *name, is_wanted, err) < 0)
			return -1;
	if (!is_wanted)
		unlink(mark);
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
	auto_free char *others = strv_join(&mover->left_out, "; ");
	auto_free char *others_shown = text_printable(others);

	if (mover->left_out.len)
		store_note(mover->store, "In the sandbox, %s runs without %s.", mover->preset->name,
			   others_shown);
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
	auto_free char *folder = workspace_start_folder(space);
	AUTO(mover)
	mover = { .store = store,
		  .preset = preset,
		  .values = { .tree = space->tree,
			      .folder = folder,
			      .home = space->home,
			      .state = state },
		  .home = -1 };

	if (!session->row.sandboxed)
		return 0;
	if (fs_mkdirs(AT_FDCWD, space->home, 0700, err) < 0)
		return -1;
	mover.home = fs_open_dir(AT_FDCWD, space->home, err);
	if (mover.home < 0)
		return -1;
	if (agent_key_variable(preset) || preset->login_is_copied)
		login_drop_placeholders(preset, mover.home);
	if (copy_login(&mover, session, err) < 0)
		return err_wrap(err, "cannot give %s its login", preset->name);
	if (fs_exists(AT_FDCWD, mark)) {
		/* An archive keeps no caches. The home is the agent's by now, so this may fail. */
		add_defaults(&mover, NULL);
		return 0;
	}
	if (make_state_folder(&mover, err) < 0 || (path_home() && bring_all(&mover, err) < 0) ||
	    add_defaults(&mover, err) < 0)
		return err_wrap(err, "cannot prepare '%s' for %s", space->home, preset->name);
	if (path_home())
		find_left_out(&mover);
	tell_what_is_missing(&mover);
	return fs_replace(AT_FDCWD, mark, "", 0, 0600, err);
}

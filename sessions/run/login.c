#include "sessions/run/login.h"

#include <sys/file.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/str.h"
#include "base/text.h"
#include "sandbox/env.h"
#include "sessions/agents/login_store.h"
#include "sessions/gateway/network/denials.h"
#include "sessions/gateway/network/network.h"
#include "sessions/policy/program.h"
#include "sessions/policy/tools.h"
#include "sessions/supervisor/gateway_process.h"
#include "sessions/terminal/foreground.h"

#define SCRATCH "scratch"

struct booth {
	int folder;             /* locked; it holds SCRATCH */
	bool is_ours;           /* the lock is */
	struct session session; /* only a name and folders, for the gateway */
	struct sandbox sandbox;
	struct gateway gateway;
};

static void booth_free(struct booth *booth)
{
	gateway_free(&booth->gateway);
	sandbox_free(&booth->sandbox);
	if (booth->is_ours)
		erase(booth->folder, SCRATCH, NULL);
	session_free(&booth->session);
	fd_close(&booth->folder);
}

static int make_folders(struct booth *booth, const struct store *store,
			const struct agent_preset *preset, struct error *err)
{
	auto_free char *logins = login_folder(store, preset);
	auto_free char *folder = str_format("%s.new", logins);
	auto_free char *dir = path_join(folder, SCRATCH);
	struct workspace *space = &booth->session.space;

	if (fs_mkdirs(AT_FDCWD, folder, 0700, err) < 0)
		return -1;
	booth->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (booth->folder < 0)
		return err_sys(err, "cannot open '%s'", folder);
	booth->is_ours = flock(booth->folder, LOCK_EX | LOCK_NB) == 0;
	if (!booth->is_ours)
		return err_set(err, "another 'sessions login %s' is under way: finish that one",
			       preset->name);
	booth->session.row = (struct session_row){ .name = str_dup(preset->name),
						   .repo_path = str_dup(dir),
						   .sandboxed = true };
	workspace_name(space, dir, 0, preset->name);
	str_set(&space->tree, space->home);
	auto_free char *gateway = gateway_folder(space);
	auto_free char *state = path_join(space->home, preset->state_dir);
	if (erase(booth->folder, SCRATCH, err) < 0 || fs_mkdirs(AT_FDCWD, state, 0700, err) < 0)
		return -1;
	return fs_mkdirs(AT_FDCWD, gateway, 0700, err);
}

static void choose_network(const struct agent_preset *preset, struct sandbox_settings *settings)
{
	auto_free char *where = str_format("the preset %s", preset->name);

	VEC_EACH(domain, &preset->api.domains)
		rule_list_add(&settings->allowed_domains, *domain, LAYER_DEFAULT, where);
	VEC_EACH(domain, &preset->domains)
		rule_list_add(&settings->allowed_domains, *domain, LAYER_DEFAULT, where);
	toggle_set(&settings->registries, false, LAYER_FLAGS, "sessions login");
}

static int start(struct booth *booth, const struct store *store, const struct agent_preset *preset,
		 const struct config *config, struct error *err)
{
	const char *home = booth->session.space.home;
	AUTO(sandbox_policy) policy = { .home = str_dup(home) };
	const struct access access = { store,   &booth->session, &config->sandbox,
				       &policy, false,           NULL };
	auto_strv shared = { 0 };

	sandbox_policy_grant(&policy, home, home, SANDBOX_WRITE);
	sandbox_policy_rule(&policy, store->root, SANDBOX_DENIED, true, "built in: the store");
	if (config->sandbox.dev_tools.on)
		tools_add(&access, &shared);
	program_add(&access, preset->command.items[0], preset->name);
	program_add(&access, preset->login.items[0], preset->name);
	if (sandbox_start(&booth->sandbox, &policy, err) < 0)
		return -1;
	booth->gateway = (struct gateway){ .store = store,
					   .session = &booth->session,
					   .config = config,
					   .sandbox = &booth->sandbox,
					   .keeps_config = true,
					   .network_only = true };
	if (gateway_start(&booth->gateway, err) < 0)
		return -1;
	VEC_EACH(note, &booth->gateway.notes)
		store_note(store, "%s", *note);
	return 0;
}

static int run(struct booth *booth, const struct agent_preset *preset, int *status,
	       struct error *err)
{
	const char *home = booth->session.space.home;
	auto_free char *state = path_join(home, preset->state_dir);
	const struct agent_values values = { .tree = home, .home = home, .state = state };
	auto_strv argv = { 0 };
	auto_strv env = { 0 };

	agent_expand_all(&preset->login, &values, &argv);
	agent_expand_all(&preset->env, &values, &env);
	agent_expand_all(&preset->confined_env, &values, &env);
	sandbox_env_filter(proc_environ(), &env);
	tools_env(home, &env);
	strv_set_env(&env, "HOME", home);
	strv_set_env(&env, "PATH", getenv("PATH"));
	network_env(&env);
	struct job_spec spec = { .argv = strv_argv(&argv), .env = strv_argv(&env), .cwd = home };
	return foreground_run(&booth->sandbox, spec, status, err);
}

static void tell_denials(const struct store *store, const struct booth *booth)
{
	AUTO(denials) denials = { 0 };

	denials_load(&booth->session.space, &denials, NULL);
	VEC_EACH(denial, &denials) {
		auto_free char *what = text_printable(denial->what);

		store_note(store, "%s was blocked: %s.", what, denial->rule);
	}
}

int login_run(const struct store *store, const struct agent_preset *preset, struct config *config,
	      int *status, struct error *err)
{
	AUTO(booth) booth = { .folder = -1 };

	if (!preset->login.len || !preset->login_files.len) {
		auto_free char *names = strv_join(&preset->api.key_from, " or ");

		error_set(err, ERROR_FAILURE, "the preset %s has no login", preset->name);
		return *names ? err_hint(err, "Set %s instead.", names) : -1;
	}
	choose_network(preset, &config->sandbox);
	if (make_folders(&booth, store, preset, err) < 0 ||
	    start(&booth, store, preset, config, err) < 0 || run(&booth, preset, status, err) < 0)
		return -1;
	if (*status == 0)
		return login_save(store, preset, booth.session.space.home, err);
	tell_denials(store, &booth);
	return 0;
}

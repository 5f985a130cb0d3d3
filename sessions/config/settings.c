#include "sessions/config/settings.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/config/bounds.h"
#include "sessions/config/limits.h"
#include "sessions/config/rules.h"
#include "sessions/config/trust.h"
#include "sessions/presets/preset.h"
#include "sessions/presets/record.h"
#include "sessions/store/locks.h"

static int apply_repo(const struct store *store, const char *repo, struct config *config,
		      struct error *err)
{
	AUTO(repo_settings) file = { 0 };

	if (repo_settings_read(store->root, repo, &file, err) < 0)
		return -1;
	if (!file.exists)
		return 0;
	return config_apply_as(config, file.trusted ? AUTHOR_TRUSTED_REPO : AUTHOR_REPO, file.path,
			       file.content.data, file.content.len, err);
}

static int load_below_flags(const struct store *store, const char *repo, struct config *config,
			    struct error *err)
{
	if (config_load(config, err) < 0)
		return -1;
	return repo ? apply_repo(store, repo, config, err) : 0;
}

static int finish(const struct policy_flags *flags, struct config *config, struct error *err)
{
	if (policy_flags_apply(flags, &config->sandbox, err) < 0 ||
	    config_apply_file(config, AUTHOR_ORGANISATION, CONFIG_FLOOR_PATH, err) < 0 ||
	    limits_check_confined(&config->sandbox, err) < 0)
		return -1;
	return bounds_impose(&config->sandbox, flags, err);
}

int settings_load(const struct store *store, const char *repo, const struct policy_flags *flags,
		  struct config *config, struct error *err)
{
	static const struct policy_flags none = { 0 };

	if (load_below_flags(store, repo, config, err) < 0 ||
	    finish(flags ? flags : &none, config, err) < 0)
		return -1;
	settings_note_untrusted(store, config);
	return 0;
}

static void allow(struct rule_list *allowed, const struct strv *domains,
		  const struct origin *origin)
{
	VEC_EACH(domain, domains)
		rule_list_accept(allowed, RULE_DOMAIN, *domain, origin, NULL);
}

/*
 * This comes after the bounds, but denied domains, a closed network and the floor still win. An
 * agent whose record or preset cannot be read adds nothing.
 */
static void allow_agent_domains(const struct session *session, struct config *config)
{
	struct sandbox_settings *settings = &config->sandbox;
	AUTO(agent_record) record = { 0 };
	AUTO(agent_preset) preset = { 0 };

	if (agent_record_load(session->space.dir, &record, NULL) < 0 || !record.agent ||
	    agent_preset_find(config->agents, record.agent, &preset, NULL) < 0)
		return;
	auto_free char *where = str_format("--agent %s", preset.name);
	const struct origin origin = { LAYER_FLAGS, where };
	allow(&settings->allowed_domains, &preset.api.domains, &origin);
	if (!settings->review)
		allow(&settings->allowed_domains, &preset.domains, &origin);
}

int session_settings_with(const struct store *store, const struct session *session,
			  const struct policy_flags *flags, struct config *config,
			  struct error *err)
{
	struct policy_flags borrowed = *flags;

	if (load_below_flags(store, session->row.repo_path, config, err) < 0)
		return -1;
	/* Whether a session has a sandbox was decided for good when it was made. */
	borrowed.no_sandbox = !session->row.sandboxed;
	if (session->row.sandboxed && !config->sandbox.enabled.on)
		toggle_set(&config->sandbox.enabled, true, LAYER_FLAGS, "made with a sandbox");
	if (finish(&borrowed, config, err) < 0)
		return -1;
	allow_agent_domains(session, config);
	return 0;
}

int session_settings(const struct store *store, const struct session *session,
		     struct config *config, struct error *err)
{
	AUTO(policy_flags) flags = { 0 };

	if (session_flags_load(session, &flags, err) < 0)
		return -1;
	return session_settings_with(store, session, &flags, config, err);
}

void session_choose_drop_rules(const struct store *store, struct session *session,
			       const struct config *user)
{
	AUTO(config) repo = { 0 };

	if (!session->rules)
		session->rules = mem_alloc(sizeof(*session->rules));
	session->space.rules = session->rules;
	session->rules->keep_up_to = user->cleanup.keep_up_to;
	strv_free(&session->rules->caches);
	strv_add_all(&session->rules->caches, strv_argv(&user->cleanup.caches));
	if (apply_repo(store, session->row.repo_path, &repo, NULL) == 0)
		strv_add_all(&session->rules->caches, strv_argv(&repo.cleanup.caches));
}

void settings_note_untrusted(const struct store *store, const struct config *config)
{
	static bool noted;

	if (noted || !config->untrusted.len)
		return;
	noted = true;
	auto_free char *keys = strv_join(&config->untrusted, ", ");
	store_note(store,
		   "This repository's " REPO_SETTINGS_NAME " is not trusted as it stands, so these "
		   "do not count: %s. To accept it: sessions trust",
		   keys);
}

char *session_flags_path(const struct session *session)
{
	return path_join(session->space.dir, "flags.json");
}

int session_flags_load(const struct session *session, struct policy_flags *flags, struct error *err)
{
	auto_free char *path = session_flags_path(session);
	auto_buf text = { 0 };

	if (!fs_exists(AT_FDCWD, path))
		return 0;
	if (fs_read(AT_FDCWD, path, CONFIG_MAX_BYTES, &text, err) < 0)
		return -1;
	if (policy_flags_parse(text.data, text.len, flags, err) < 0)
		return err_wrap(err, "%s", path);
	return 0;
}

int session_flags_save(const struct session *session, const struct policy_flags *flags,
		       struct error *err)
{
	auto_free char *path = session_flags_path(session);
	auto_json cJSON *json = policy_flags_to_json(flags);
	auto_free char *line = json_print(json);
	auto_buf text = { 0 };

	buf_format(&text, "%s\n", line);
	if (text.len > CONFIG_MAX_BYTES)
		return err_set(err, "the policy flags take more than %d KiB",
			       CONFIG_MAX_BYTES / 1024);
	return fs_replace(AT_FDCWD, path, text.data, text.len, 0600, err);
}

int session_flags_change(struct store *store, struct session *session,
			 const struct policy_flags *given, bool reset, struct policy_flags *old,
			 struct policy_flags *new, struct config *config, struct error *err)
{
	AUTO(lock) lock = { 0 };

	if (lock_take(&lock, store, LOCK_CHANGE, session->row.id, err) < 0 ||
	    session_load(store, session->row.id, session, err) < 0 ||
	    session_require_ready(session, err) < 0 || session_flags_load(session, old, err) < 0)
		return -1;
	/* The code in a review session stays untrusted. */
	new->review = old->review;
	if (!reset)
		policy_flags_merge(new, old);
	policy_flags_merge(new, given);
	if (session_settings_with(store, session, new, config, err) < 0)
		return -1;
	return session_flags_save(session, new, err);
}

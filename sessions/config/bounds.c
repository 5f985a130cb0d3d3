#include "sessions/config/bounds.h"

#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"
#include "sandbox/net/domain.h"

static bool is_locked(const struct toggle *toggle)
{
	return toggle->origin.layer == LAYER_FLOOR;
}

static int forbidden(const struct rule *flag, const struct origin *floor, struct error *err)
{
	return err_set(err, "%s %s is against your organisation's policy (%s)", flag->origin.where,
		       flag->text, floor->where);
}

static bool path_covers(const char *wide, const char *narrow)
{
	auto_free char *expanded = *wide == '~' && *narrow != '~' && path_home()
					   ? str_format("%s%s", path_home(), wide + 1)
					   : str_dup(wide);

	return path_within(narrow, expanded);
}

static const struct rule *floor_rule(const struct rule_list *list, const char *text,
				     bool (*covers)(const char *wide, const char *narrow))
{
	VEC_EACH(rule, list)
		if (rule->origin.layer == LAYER_FLOOR && covers(rule->text, text))
			return rule;
	return NULL;
}

/* The floor wins whatever is found here. This only keeps a flag from seeming to work. */
static int check_grants(const struct rule_list *grants, const struct rule_list *barriers,
			bool (*covers)(const char *wide, const char *narrow), struct error *err)
{
	VEC_EACH(grant, grants) {
		const struct rule *barrier = floor_rule(barriers, grant->text, covers);

		if (grant->origin.layer == LAYER_FLAGS && barrier)
			return forbidden(grant, &barrier->origin, err);
	}
	return 0;
}

static int check_network(const struct sandbox_settings *settings, struct error *err)
{
	const struct rule_list *ceiling = &settings->domain_ceiling;

	VEC_EACH(rule, &settings->allowed_domains) {
		if (rule->origin.layer != LAYER_FLAGS)
			continue;
		if (is_locked(&settings->network))
			return forbidden(rule, &settings->network.origin, err);
		if (ceiling->len && !floor_rule(ceiling, rule->text, domain_rule_covers))
			return forbidden(rule, &ceiling->items->origin, err);
	}
	VEC_EACH(rule, &settings->host_ports) {
		if (is_locked(&settings->network))
			return forbidden(rule, &settings->network.origin, err);
		if (is_locked(&settings->local_network))
			return forbidden(rule, &settings->local_network.origin, err);
	}
	return check_grants(&settings->allowed_domains, &settings->denied_domains,
			    domain_rule_covers, err);
}

static int check_floor(const struct sandbox_settings *settings, const struct policy_flags *flags,
		       struct error *err)
{
	const struct rule_list *writable = &settings->readwrite_paths;

	if (flags->no_sandbox && is_locked(&settings->enabled))
		return err_set(err, "--no-sandbox is against your organisation's policy (%s)",
			       settings->enabled.origin.where);
	if (check_grants(writable, &settings->denied_paths, path_covers, err) < 0 ||
	    check_grants(writable, &settings->readonly_paths, path_covers, err) < 0 ||
	    check_grants(&settings->readonly_paths, &settings->denied_paths, path_covers, err) < 0)
		return -1;
	return check_network(settings, err);
}

static int narrow_for_review(struct sandbox_settings *settings, const struct policy_flags *flags,
			     struct error *err)
{
	struct toggle *off[] = { &settings->git_credentials, &settings->sign_commits,
				 &settings->gh_credentials, &settings->registries,
				 &settings->local_network };
	static const enum flag_list grants[] = { FLAG_ALLOW_DOMAIN, FLAG_ALLOW_READ,
						 FLAG_ALLOW_WRITE, FLAG_HOST_PORT, FLAG_ENV };

	if (flags->no_sandbox)
		return err_usage(err, "--review needs the sandbox, so leave out --no-sandbox");
	for (size_t i = 0; i < ARRAY_LEN(grants); i++)
		if (flags->lists[grants[i]].len)
			return err_usage(err,
					 "a --review session cannot be loosened with --%s: if you "
					 "trust the code, start one without --review",
					 flag_list_name(grants[i]));
	if (flags->lists[FLAG_PEER].len)
		return err_usage(err, "a --review session runs untrusted code, which must not "
				      "instruct another agent: leave out --peer");
	settings->review = true;
	if (!settings->enabled.on)
		toggle_set(&settings->enabled, true, LAYER_FLAGS, "--review");
	for (size_t i = 0; i < ARRAY_LEN(off); i++)
		if (!is_locked(off[i]))
			toggle_set(off[i], false, LAYER_FLAGS, "--review");
	rule_list_free(&settings->allowed_domains);
	/* Variables are how tokens get in, and writable paths are how caches get shared. */
	rule_list_free(&settings->env);
	rule_list_free(&settings->readwrite_paths);
	return 0;
}

static void narrow_for_check(struct sandbox_settings *settings)
{
	struct toggle *off[] = { &settings->git_credentials, &settings->sign_commits,
				 &settings->gh_credentials, &settings->allow_unsandboxed };
	struct rule_list harmless = { 0 };

	settings->for_check = true;
	for (size_t i = 0; i < ARRAY_LEN(off); i++)
		if (!is_locked(off[i]))
			toggle_set(off[i], false, LAYER_FLAGS, "check");
	VEC_EACH(name, &settings->env)
		if (!secret_is_name(name->text))
			rule_list_add(&harmless, name->text, name->origin.layer,
				      name->origin.where);
	rule_list_free(&settings->env);
	settings->env = harmless;
	rule_list_free(&settings->readwrite_paths);
	rule_list_free(&settings->ports);
	rule_list_free(&settings->peers);
}

static int unenforceable(const char *rule, const struct origin *origin,
			 const struct sandbox_settings *settings, struct error *err)
{
	error_set(err, ERROR_FAILURE, "%s (%s) cannot be enforced without a sandbox (%s)", rule,
		  origin->where, settings->enabled.origin.where);
	return err_hint(err, "Use a session with a sandbox, or drop that rule.");
}

const struct origin *bounds_floor_restriction(const struct sandbox_settings *settings)
{
	const struct toggle *toggles[] = { &settings->enabled,        &settings->allow_unsandboxed,
					   &settings->hide_secrets,   &settings->dev_tools,
					   &settings->network,        &settings->registries,
					   &settings->local_network,  &settings->git_credentials,
					   &settings->gh_credentials, &settings->sign_commits };
	const struct rule_list *lists[] = { &settings->denied_paths, &settings->readonly_paths,
					    &settings->denied_domains, &settings->domain_ceiling };

	for (size_t i = 0; i < ARRAY_LEN(toggles); i++)
		if (is_locked(toggles[i]))
			return &toggles[i]->origin;
	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		VEC_EACH(rule, lists[i])
			if (rule->origin.layer == LAYER_FLOOR)
				return &rule->origin;
	for (size_t i = 0; i < LIMIT_KINDS; i++)
		if (settings->limits[i].floor.layer == LAYER_FLOOR)
			return &settings->limits[i].floor;
	return NULL;
}

bool bounds_lock_secrets(const struct sandbox_settings *settings)
{
	return is_locked(&settings->hide_secrets);
}

static int check_unconfined(const struct sandbox_settings *settings, struct error *err)
{
	if (settings->denied_paths.len)
		return unenforceable("a denied path", &settings->denied_paths.items->origin,
				     settings, err);
	if (settings->denied_domains.len)
		return unenforceable("a denied domain", &settings->denied_domains.items->origin,
				     settings, err);
	if (!settings->network.on)
		return unenforceable("a closed network", &settings->network.origin, settings, err);
	/* Or leaving the sandbox would be a way to loosen the floor. */
	const struct origin *floor = bounds_floor_restriction(settings);
	return floor ? unenforceable("your organisation's policy", floor, settings, err) : 0;
}

int bounds_impose(struct sandbox_settings *settings, const struct policy_flags *flags,
		  struct error *err)
{
	VEC_EACH(rule, &settings->allowed_domains)
		if (rule->origin.layer == LAYER_FLOOR)
			rule_list_add(&settings->domain_ceiling, rule->text, LAYER_FLOOR,
				      rule->origin.where);
	if (check_floor(settings, flags, err) < 0 ||
	    (flags->review && narrow_for_review(settings, flags, err) < 0))
		return -1;
	if (flags->check && settings->enabled.on)
		narrow_for_check(settings);
	return settings->enabled.on ? 0 : check_unconfined(settings, err);
}

const struct rule *bounds_domain_barrier(const struct sandbox_settings *settings,
					 const char *allowed)
{
	VEC_EACH(rule, &settings->denied_domains)
		if (domain_rule_covers(rule->text, allowed))
			return rule;
	return NULL;
}

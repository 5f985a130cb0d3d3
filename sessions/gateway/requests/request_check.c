#include "sessions/gateway/requests/request_check.h"

#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/config/bounds.h"
#include "sessions/config/settings.h"
#include "sessions/gateway/network/allow_list.h"
#include "sessions/policy/confine.h"

#define REQUEST_ORIGIN "this request"
/* Stands for the names that a wildcard matches and no rule names one by one. */
#define ANY_LABEL "x0-any-0x"

static int forbid(const char *what, const char *why, const struct origin *origin, struct error *err)
{
	auto_free char *where = origin_describe(origin);

	return err_set(err, "'%s' %s (%s)", what, why, where);
}

int request_check_domain(const struct sandbox_settings *settings, const char *domain,
			 struct error *err)
{
	auto_free char *sample =
		*domain == '*' ? str_format(ANY_LABEL "%s", domain + 1) : str_dup(domain);
	const struct rule_list *ceiling = &settings->domain_ceiling;
	AUTO(destination) to = { 0 };

	if (settings->review)
		return err_set(err, "a --review session gets no network");
	if (!settings->network.on)
		return forbid(domain, "cannot be allowed, since this session has no network",
			      &settings->network.origin, err);
	if (domain_rule_check(domain, err) < 0 || destination_parse(sample, 0, &to, err) < 0)
		return -1;
	const struct rule *denial = admission_rule_for(&settings->denied_domains, &to);
	if (denial)
		return forbid(domain, "is denied", &denial->origin, err);
	if (ceiling->len && !admission_rule_for(ceiling, &to))
		return forbid(domain, "is not within allowedDomains", &ceiling->items->origin, err);
	return 0;
}

static int request_check_outside(const struct sandbox_settings *settings, struct error *err)
{
	if (settings->review)
		return err_set(err, "a --review session runs nothing outside its sandbox");
	if (!settings->allow_unsandboxed.on)
		return forbid("sandbox.allowUnsandboxedCommands", "is false",
			      &settings->allow_unsandboxed.origin, err);
	const struct origin *floor = bounds_floor_restriction(settings);
	return floor ? forbid("--outside", "would escape your organisation's policy", floor, err)
		     : 0;
}

static char *make_absolute(const char *path, const char *folder)
{
	if (path_home() && (str_eq(path, "~") || str_starts(path, "~/")))
		return str_format("%s%s", path_home(), path + 1);
	return *path == '/' ? str_dup(path) : path_join(folder, path);
}

static int resolve_paths(struct strv *paths, const char *folder, struct error *err)
{
	VEC_EACH(path, paths) {
		auto_free char *absolute = make_absolute(*path, folder);
		char *resolved = realpath(absolute, NULL);

		if (!resolved)
			return err_sys(err, "cannot find '%s' on the host", absolute);
		str_take(path, resolved);
	}
	strv_sort(paths);
	return 0;
}

int request_check_resolve(const struct session *session, struct request *request, struct error *err)
{
	if (!request->command.len) {
		str_take(&request->folder, NULL);
		return 0;
	}
	if (resolve_paths(&request->read, request->folder, err) < 0 ||
	    resolve_paths(&request->write, request->folder, err) < 0)
		return -1;
	str_take(&request->folder, realpath(request->folder, NULL));
	if (!request->folder || !path_within(request->folder, session->space.tree))
		str_set(&request->folder, session->space.tree);
	return 0;
}

static int check_unchanged(const char *path, struct error *err)
{
	auto_free char *now = realpath(path, NULL);

	if (!str_eq(now, path))
		return err_set(err, "'%s' has changed since it was asked for", path);
	return 0;
}

/* As a rule, it must name itself and nothing else. */
static int check_plain(const char *path, struct error *err)
{
	auto_free char *printable = text_printable(path);
	struct stat st;

	if (!str_eq(printable, path) || strpbrk(path, "*?[\\") || strstr(path, "${"))
		return err_set(err, "'%s' has a special character: ask for a folder above it",
			       printable);
	for (const char *const *dir = ARGV("/proc", "/sys", "/dev"); *dir; dir++)
		if (path_within(path, *dir))
			return err_set(err, "'%s' is in %s, which is never granted", path, *dir);
	if (lstat(path, &st) < 0 || !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
		return err_set(err, "'%s' is neither a file nor a folder", path);
	return 0;
}

static int add_rules(const struct strv *paths, struct rule_list *rules, struct error *err)
{
	VEC_EACH(path, paths) {
		if (check_unchanged(*path, err) < 0 || check_plain(*path, err) < 0)
			return -1;
		rule_list_add(rules, *path, LAYER_FLAGS, REQUEST_ORIGIN);
	}
	return 0;
}

/* What keeps a path from being granted by this rule, or NULL. */
static const char *objection(const struct sandbox_rule *rule, enum sandbox_effect wanted)
{
	if (rule->effect == SANDBOX_DENIED)
		return "is denied";
	if (wanted == SANDBOX_READWRITE && rule->effect == SANDBOX_PROTECTED)
		return "is never writable";
	if (wanted == SANDBOX_READWRITE && rule->effect == SANDBOX_READONLY)
		return "stays read-only";
	return NULL;
}

static int check_takes_effect(const struct workspace *space, const struct sandbox_policy *policy,
			      const char *path, enum sandbox_effect wanted, struct error *err)
{
	auto_free char *dot_git = path_join(space->tree, ".git");
	/* The rules about the store, which lies above these two, do not reach into them. */
	const char *scope = path_within(path, space->tree)   ? space->tree
			    : path_within(path, space->home) ? space->home
							     : "/";

	if (wanted == SANDBOX_READWRITE && path_within(path, dot_git))
		return err_set(err, "'%s' is never writable", path);
	VEC_EACH(rule, &policy->rules) {
		const char *why = objection(rule, wanted);

		if (why && path_within(path, rule->path) && path_within(rule->path, scope))
			return err_set(err, "'%s' %s (%s)", path, why, rule->origin);
	}
	return 0;
}

static bool within_any(const char *path, const struct strv *folders)
{
	VEC_EACH(folder, folders)
		if (path_within(path, *folder))
			return true;
	return false;
}

/*
 * Building the policy resolved the paths once more, which a link could have led astray. Mounting
 * follows no link, so this is the last check that is needed.
 */
static int check_nothing_else(const struct request *request, const struct sandbox_policy *policy,
			      struct error *err)
{
	char where[] = REQUEST_ORIGIN;
	auto_free char *ours = origin_describe(&(struct origin){ LAYER_FLAGS, where });

	VEC_EACH(rule, &policy->rules)
		if (sandbox_rule_grants(rule) && str_eq(rule->origin, ours) &&
		    !within_any(rule->path, rule->effect == SANDBOX_READWRITE ? &request->write
									      : &request->read))
			return err_set(err, "a path has changed since it was asked for");
	return 0;
}

static int request_check_paths(const struct gateway *gateway, const struct request *request,
			       enum request_check_stage stage, struct clearance *clearance,
			       struct error *err)
{
	struct sandbox_settings *settings = &clearance->config.sandbox;
	const struct workspace *space = &gateway->session->space;
	struct sandbox_policy *policy = &clearance->policy;

	if (add_rules(&request->read, &settings->readonly_paths, err) < 0 ||
	    add_rules(&request->write, &settings->readwrite_paths, err) < 0 ||
	    (stage == REQUEST_APPROVED
		     ? confine_policy(gateway->store, gateway->session, settings, policy, NULL, err)
		     : confine_preview(gateway->store, gateway->session, settings, policy, err)) <
		    0)
		return -1;
	VEC_EACH(path, &request->read)
		if (check_takes_effect(space, policy, *path, SANDBOX_READONLY, err) < 0)
			return -1;
	VEC_EACH(path, &request->write)
		if (check_takes_effect(space, policy, *path, SANDBOX_READWRITE, err) < 0)
			return -1;
	return check_nothing_else(request, policy, err);
}

int request_check_clear(const struct gateway *gateway, const struct request *request,
			enum request_check_stage stage, struct clearance *clearance,
			struct error *err)
{
	if (session_settings(gateway->store, gateway->session, &clearance->config, err) < 0)
		return -1;
	if (request->domain)
		return request_check_domain(&clearance->config.sandbox, request->domain, err);
	if (check_unchanged(request->folder, err) < 0)
		return -1;
	return request->outside ? request_check_outside(&clearance->config.sandbox, err)
				: request_check_paths(gateway, request, stage, clearance, err);
}

void clearance_free(struct clearance *clearance)
{
	config_free(&clearance->config);
	sandbox_policy_free(&clearance->policy);
	*clearance = (struct clearance){ 0 };
}

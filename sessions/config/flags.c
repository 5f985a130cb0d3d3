#include "sessions/config/flags.h"

#include <string.h>

#include "base/buf.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/config/limits.h"

#define LIST(member) offsetof(struct sandbox_settings, member)

static const struct {
	const char *name;
	enum rule_kind kind;
	size_t offset;
} lists[FLAG_LIST_COUNT] = {
	[FLAG_ALLOW_DOMAIN] = { "allow-domain", RULE_DOMAIN, LIST(allowed_domains) },
	[FLAG_DENY_DOMAIN] = { "deny-domain", RULE_DOMAIN, LIST(denied_domains) },
	[FLAG_ALLOW_READ] = { "allow-read", RULE_PATH, LIST(readonly_paths) },
	[FLAG_ALLOW_WRITE] = { "allow-write", RULE_PATH, LIST(readwrite_paths) },
	[FLAG_DENY_PATH] = { "deny-path", RULE_PATH, LIST(denied_paths) },
	[FLAG_PORT] = { "port", RULE_PORT, LIST(ports) },
	[FLAG_HOST_PORT] = { "host-port", RULE_HOST_PORT, LIST(host_ports) },
	[FLAG_ENV] = { "env", RULE_VARIABLE, LIST(env) },
	[FLAG_PEER] = { "peer", RULE_SESSION, LIST(peers) },
};

const char *flag_list_name(enum flag_list list)
{
	return lists[list].name;
}

/* `cwd` has no links in it, so leading ".." can be taken off by name. It is no pattern, either. */
static char *anchored(const char *cwd, const char *path)
{
	auto_strv base = { 0 };
	auto_strv parts = { 0 };
	auto_buf result = { 0 };
	size_t first = 0;

	strv_split(&base, cwd, '/');
	strv_split(&parts, path, '/');
	size_t depth = base.len;
	for (; first < parts.len && str_in(parts.items[first], ARGV(".", "..")); first++)
		if (depth && str_eq(parts.items[first], ".."))
			depth--;
	for (size_t i = 0; i < depth; i++) {
		buf_add_char(&result, '/');
		for (const char *at = base.items[i]; *at; at++)
			buf_format(&result, strchr("*?[", *at) ? "[%c]" : "%c", *at);
	}
	for (size_t i = first; i < parts.len; i++)
		buf_format(&result, "/%s", parts.items[i]);
	return result.len ? buf_steal(&result) : str_dup("/");
}

static void add_value(struct policy_flags *flags, enum flag_list list, const char *text)
{
	VEC_EACH(earlier, &flags->lists[list])
		if (list == FLAG_PORT && rule_port_inside(*earlier) == rule_port_inside(text)) {
			str_set(earlier, text);
			return;
		}
	strv_add_unique(&flags->lists[list], text);
}

int policy_flags_add(struct policy_flags *flags, enum flag_list list, const char *text,
		     const char *cwd, struct error *err)
{
	struct strv *values = &flags->lists[list];

	if (rule_check(lists[list].kind, text, err) < 0)
		return err_wrap(err, "--%s", lists[list].name);
	if (lists[list].kind != RULE_PATH || strchr("/~$", *text)) {
		add_value(flags, list, text);
		return 0;
	}
	/* Who denies `secrets` may mean the session's copy or the one here, so both are denied. */
	bool in_tree = list == FLAG_DENY_PATH && !str_eq(text, ".") && !str_eq(text, "..") &&
		       !str_starts(text, "../");
	if (in_tree)
		strv_add_unique(values, str_or(str_after(text, "./"), text));
	if (!in_tree || !str_starts(text, "**")) {
		auto_free char *absolute = anchored(cwd, text);

		strv_add_unique(values, absolute);
	}
	return 0;
}

void policy_flags_merge(struct policy_flags *flags, const struct policy_flags *more)
{
	for (enum flag_list list = 0; list < FLAG_LIST_COUNT; list++)
		VEC_EACH(text, &more->lists[list])
			add_value(flags, list, *text);
	for (enum limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
		if (more->limits[kind])
			str_set(&flags->limits[kind], more->limits[kind]);
	flags->offline |= more->offline;
	flags->no_sandbox |= more->no_sandbox;
	flags->review |= more->review;
}

int policy_flags_apply(const struct policy_flags *flags, struct sandbox_settings *settings,
		       struct error *err)
{
	for (enum flag_list list = 0; list < FLAG_LIST_COUNT; list++) {
		auto_free char *option = str_format("--%s", lists[list].name);
		struct rule_list *rules = (void *)((char *)settings + lists[list].offset);
		struct origin origin = { LAYER_FLAGS, option };

		VEC_EACH(text, &flags->lists[list])
			if (rule_list_accept(rules, lists[list].kind, *text, &origin, err) < 0)
				return err_wrap(err, "%s", option);
	}
	for (enum limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
		auto_free char *option = str_format("--%s", limit_option(kind));
		int64_t amount = 0;

		settings->limits[kind].kind = kind;
		if (flags->limits[kind] &&
		    (limit_parse(kind, flags->limits[kind], &amount, err) < 0 ||
		     limit_set(&settings->limits[kind], amount,
			       &(struct origin){ LAYER_FLAGS, option }, err) < 0))
			return err_wrap(err, "%s", option);
	}
	if (flags->offline)
		toggle_set(&settings->network, false, LAYER_FLAGS, "--offline");
	if (flags->no_sandbox)
		toggle_set(&settings->enabled, false, LAYER_FLAGS, "--no-sandbox");
	return 0;
}

cJSON *policy_flags_to_json(const struct policy_flags *flags)
{
	cJSON *json = json_object();

	for (enum flag_list list = 0; list < FLAG_LIST_COUNT; list++) {
		if (!flags->lists[list].len)
			continue;
		cJSON *values = json_add_array(json, lists[list].name);
		VEC_EACH(text, &flags->lists[list])
			json_add_string(values, NULL, *text);
	}
	for (enum limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
		if (flags->limits[kind])
			json_add_string(json, limit_option(kind), flags->limits[kind]);
	if (flags->offline)
		json_add_bool(json, "offline", true);
	if (flags->review)
		json_add_bool(json, "review", true);
	if (flags->check)
		json_add_bool(json, "check", true);
	return json;
}

static bool read_member(const cJSON *member, struct policy_flags *flags)
{
	for (enum limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
		if (str_eq(member->string, limit_option(kind))) {
			str_set(&flags->limits[kind], cJSON_GetStringValue(member));
			return cJSON_IsString(member);
		}
	}
	if (str_eq(member->string, "check")) {
		flags->check = cJSON_IsTrue(member);
		return cJSON_IsBool(member);
	}
	if (str_in(member->string, ARGV("offline", "review"))) {
		*(str_eq(member->string, "review") ? &flags->review : &flags->offline) =
			cJSON_IsTrue(member);
		return cJSON_IsBool(member);
	}
	for (enum flag_list list = 0; list < FLAG_LIST_COUNT; list++) {
		if (!str_eq(member->string, lists[list].name))
			continue;
		for (const cJSON *item = member->child; item; item = item->next) {
			if (!cJSON_IsString(item))
				return false;
			strv_add(&flags->lists[list], item->valuestring);
		}
		return cJSON_IsArray(member);
	}
	return false;
}

int policy_flags_parse(const char *text, size_t len, struct policy_flags *flags, struct error *err)
{
	auto_json cJSON *json = NULL;

	if (json_parse(text, len, &json, err) < 0)
		return -1;
	if (!cJSON_IsObject(json))
		return err_set(err, "must be an object, not %s", json_kind(json));
	for (const cJSON *member = json->child; member; member = member->next) {
		auto_free char *shown = text_printable(member->string);

		if (!read_member(member, flags))
			return err_set(err, "'%s' is not a policy flag with its values", shown);
	}
	return 0;
}

void policy_flags_free(struct policy_flags *flags)
{
	for (enum flag_list list = 0; list < FLAG_LIST_COUNT; list++)
		strv_free(&flags->lists[list]);
	for (enum limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
		free(flags->limits[kind]);
	*flags = (struct policy_flags){ 0 };
}

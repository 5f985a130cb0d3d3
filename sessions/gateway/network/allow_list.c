#include "sessions/gateway/network/allow_list.h"

#include "base/str.h"

const struct rule *admission_rule_for(const struct rule_list *list, const struct destination *to)
{
	VEC_EACH(rule, list)
		if (domain_rule_matches(rule->text, to))
			return rule;
	return NULL;
}

static bool any_matches(const struct strv *rules, const struct destination *to)
{
	VEC_EACH(rule, rules)
		if (domain_rule_matches(*rule, to))
			return true;
	return false;
}

char *admission_toggle_off(const char *name, const struct toggle *toggle)
{
	auto_free char *origin = origin_describe(&toggle->origin);

	return str_format("sandbox.network.%s is off (%s)", name, origin);
}

char *admission_forbidding_rule(const struct sandbox_settings *settings,
				const struct destination *to)
{
	const struct rule *denied = admission_rule_for(&settings->denied_domains, to);
	const struct rule_list *ceiling = &settings->domain_ceiling;

	if (!settings->network.on)
		return admission_toggle_off("allowNetwork", &settings->network);
	if (denied) {
		auto_free char *origin = origin_describe(&denied->origin);

		return str_format("sandbox.network.deniedDomains has %s (%s)", denied->text,
				  origin);
	}
	if (ceiling->len && !admission_rule_for(ceiling, to))
		return str_dup("it is not among the organisation's allowedDomains");
	return NULL;
}

static bool is_registry(const struct network_rules *rules, const struct destination *to)
{
	auto_strv registries = { 0 };

	registry_sources_destinations(rules->sources, &registries);
	return any_matches(&registries, to);
}

static bool is_configured_registry(const struct network_rules *rules, const struct destination *to)
{
	VEC_EACH(source, rules->sources) {
		auto_free char *rule = registry_destination(source);

		if (domain_rule_matches(rule, to))
			return true;
	}
	return false;
}

static enum address_scope widest_scope(const struct network_rules *rules,
				       const struct destination *to)
{
	const struct toggle *local = &rules->settings->local_network;
	bool floored = !local->on && local->origin.layer == LAYER_FLOOR;

	if (rules->settings->registries.on && !floored && is_configured_registry(rules, to))
		return SCOPE_METADATA;
	return local->on ? SCOPE_LOCAL : SCOPE_PUBLIC;
}

void admission_decide(const struct network_rules *rules, const struct destination *to,
		      struct admission *admission)
{
	const struct sandbox_settings *settings = rules->settings;

	*admission = (struct admission){ .rule = admission_forbidding_rule(settings, to) };
	if (admission->rule)
		return;
	if (admission_rule_for(&settings->allowed_domains, to) ||
	    any_matches(rules->approved, to) ||
	    (settings->registries.on && is_registry(rules, to))) {
		admission->verdict = ADMISSION_ALLOWED;
		admission->widest = widest_scope(rules, to);
	} else if (settings->review) {
		admission->rule = str_dup("a --review session gets no network");
	} else {
		admission->verdict = ADMISSION_UNLISTED;
		admission->rule = str_dup("it is not in sandbox.network.allowedDomains");
	}
}

void admission_free(struct admission *admission)
{
	free(admission->rule);
	*admission = (struct admission){ 0 };
}

#include "sessions/config/limits.h"

#include "base/str.h"
#include "base/text.h"
#include "base/units.h"
#include "sessions/config/keys.h"

enum { LEAST_MEMORY = 16 * 1024 * 1024, MOST_CPUS = 4096, MOST_PROCESSES = 4 * 1000 * 1000 };

static const struct {
	const char *name, *option;
} kinds[LIMIT_KINDS] = {
	[LIMIT_MEMORY] = { "memory", "memory" },
	[LIMIT_CPUS] = { "cpus", "cpus" },
	[LIMIT_PROCESSES] = { "processes", "max-processes" },
	[LIMIT_DISK] = { "disk", "max-disk" },
};

const char *limit_name(enum limit_kind kind)
{
	return kinds[kind].name;
}

const char *limit_option(enum limit_kind kind)
{
	return kinds[kind].option;
}

int limit_parse(enum limit_kind kind, const char *text, int64_t *amount, struct error *err)
{
	auto_free char *shown = text_printable(text);
	char *end = NULL;
	double cpus = strtod(text, &end);

	*amount = 0;
	if (str_eq(text, "none"))
		return 0;
	if (kind == LIMIT_PROCESSES)
		return str_to_int(text, amount) && *amount > 0 && *amount <= MOST_PROCESSES
			       ? 0
			       : err_set(err,
					 "'%s' is no number of processes from 1 to %d, nor 'none'",
					 shown, MOST_PROCESSES);
	if (kind == LIMIT_CPUS && (*end || !(cpus * LIMIT_ONE_CPU >= 1 && cpus <= MOST_CPUS)))
		return err_set(err, "'%s' is no number of cores from 0.01 to %d, nor 'none'", shown,
			       MOST_CPUS);
	if (kind == LIMIT_CPUS)
		*amount = ((int64_t)(cpus * LIMIT_ONE_CPU * 2) + 1) / 2;
	else if (units_parse_size(text, amount, err) < 0)
		return -1;
	if (kind == LIMIT_MEMORY && *amount < LEAST_MEMORY)
		return err_set(err, "nothing could start in '%s': give at least 16M, or 'none'",
			       shown);
	return *amount ? 0 : err_set(err, "'%s' leaves no room: give more, or 'none'", shown);
}

char *limit_describe(enum limit_kind kind, int64_t amount)
{
	if (kind == LIMIT_MEMORY || kind == LIMIT_DISK)
		return units_size(amount);
	return kind == LIMIT_CPUS ? str_format("%g", (double)amount / LIMIT_ONE_CPU)
				  : str_format("%lld", (long long)amount);
}

int limit_set(struct limit *limit, int64_t amount, const struct origin *origin, struct error *err)
{
	bool lowers = amount && (!limit->amount || amount < limit->amount);

	if (origin->layer == LAYER_FLOOR && lowers && limit->origin.layer == LAYER_FLAGS)
		return err_set(err, "%s asks for more than your organisation's policy allows",
			       limit->origin.where);
	if (origin->layer == LAYER_FLOOR && amount) {
		limit->floor.layer = LAYER_FLOOR;
		str_set(&limit->floor.where, origin->where);
	}
	if (!lowers && (origin->layer == LAYER_FLOOR || origin->layer == LAYER_REPO))
		return 0;
	limit->amount = amount;
	limit->origin.layer = origin->layer;
	str_set(&limit->origin.where, origin->where);
	return 0;
}

int limits_check_confined(const struct sandbox_settings *settings, struct error *err)
{
	for (enum limit_kind kind = 0; kind < LIMIT_KINDS && !settings->enabled.on; kind++) {
		if (!settings->limits[kind].amount)
			continue;
		error_set(err, ERROR_FAILURE,
			  "the %s limit (%s) cannot be enforced without a sandbox",
			  limit_name(kind), settings->limits[kind].origin.where);
		return err_hint(err, "Use a session with a sandbox, or add --%s none.",
				limit_option(kind));
	}
	return 0;
}

/* The type of the `sandbox.limits.*` values. */

static int read_limit(const struct config_file *file, const char *key, const cJSON *value,
		      void *field, struct error *err)
{
	auto_free char *where =
		str_format("%s: line %u", file->path, json_line(&file->document, value));
	auto_free char *number =
		cJSON_IsNumber(value) ? str_format("%.15g", value->valuedouble) : NULL;
	const char *text = cJSON_IsNull(value) ? "none" : number;
	struct limit *limit = field;
	int64_t amount = 0;

	for (limit->kind = 0; !str_ends(key, limit_name(limit->kind));)
		limit->kind++;
	if (!text && config_read_text(file, key, value, &text, err) < 0)
		return -1;
	if (limit_parse(limit->kind, text, &amount, err) < 0 ||
	    limit_set(limit, amount, &(struct origin){ file->layer, file->layer ? where : NULL },
		      err) < 0)
		return config_fault(file, key, value, err);
	return 0;
}

static cJSON *show_limit(const void *field)
{
	const struct limit *limit = field;

	if (!limit->amount)
		return cJSON_CreateNull();
	if (limit->kind == LIMIT_MEMORY || limit->kind == LIMIT_DISK)
		return config_type_size_limit.show(&limit->amount);
	return cJSON_CreateNumber((double)limit->amount /
				  (limit->kind == LIMIT_CPUS ? LIMIT_ONE_CPU : 1));
}

static bool can_only_lower(UNUSED const cJSON *value)
{
	return true;
}

const struct config_type config_type_limit = { .read = read_limit,
					       .show = show_limit,
					       .tightens = can_only_lower };

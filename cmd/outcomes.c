#include "cmd/outcomes.h"

#include "base/str.h"
#include "base/units.h"
#include "cmd/describe.h"
#include "cmd/table.h"

static const struct strv *dropped_by(const struct outcome *outcome)
{
	static const struct strv none;

	return outcome->action != ACTION_KEPT || outcome->trimmed_bytes
		       ? &outcome->assessment->dropped
		       : &none;
}

static bool are_upper_bounds(const struct outcomes *outcomes)
{
	return outcomes->len && outcomes->items->assessment->session->shares_blocks;
}

char *outcomes_freed(const struct outcomes *outcomes)
{
	return describe_size(outcomes->freed_bytes, are_upper_bounds(outcomes));
}

void outcomes_print_json(const struct outcomes *outcomes)
{
	auto_json cJSON *object = json_object();

	json_add_int(object, "freed_bytes", outcomes->freed_bytes);
	describe_add_bound(object, are_upper_bounds(outcomes));
	json_add_int(object, "spare_bytes", outcomes->spare_bytes);
	cJSON *array = json_add_array(object, "sessions");
	VEC_EACH(outcome, outcomes) {
		const struct assessment *assessment = outcome->assessment;
		cJSON *entry = json_add_object(array, NULL);

		json_add_int(entry, "id", assessment->session->row.id);
		json_add_string(entry, "name", assessment->session->row.name);
		json_add_string(entry, "repo", assessment->session->row.repo_path);
		json_add_string(entry, "action", action_name(outcome->action));
		json_add_string(entry, "reason", verdict_name(assessment->verdict));
		json_add_string(entry, "detail", assessment_detail(assessment));
		json_add_int(entry, "bytes", outcome->bytes);
		json_add_int(entry, "archived_bytes", outcome->archived_bytes);
		json_add_int(entry, "trimmed_bytes", outcome->trimmed_bytes);
		cJSON *caches = json_add_array(entry, "dropped_caches");
		VEC_EACH(path, dropped_by(outcome))
			json_add_string(caches, NULL, *path);
	}
	output_json(object);
}

static const char *action_words(const struct outcome *outcome, bool dry)
{
	if (outcome->trimmed_bytes)
		return dry ? "would trim" : "trimmed";
	if (outcome->action == ACTION_WOULD_REMOVE)
		return "would remove";
	return outcome->action == ACTION_WOULD_PURGE ? "would purge" : action_name(outcome->action);
}

static void print_dropped(const struct outcomes *outcomes, bool with_repo)
{
	VEC_EACH(outcome, outcomes) {
		auto_free char *name = describe_name(outcome->assessment->session, with_repo);
		auto_free char *paths = describe_paths(dropped_by(outcome));

		if (*paths)
			output_line("Caches that %s would lose: %s", name, paths);
	}
}

void outcomes_print_table(const struct outcomes *outcomes, bool with_repo, bool dry)
{
	static const struct table_column columns[] = {
		{ .title = "NAME" },   { .title = "ACTION" }, { "SIZE", .right = true },
		{ .title = "REASON" }, { .title = "DETAIL" },
	};
	AUTO(table) table = TABLE(columns);

	VEC_EACH(outcome, outcomes) {
		const struct assessment *assessment = outcome->assessment;
		int64_t trimmed = outcome->trimmed_bytes;

		table_add_owned(&table, describe_name(assessment->session, with_repo));
		table_add_styled(&table,
				 outcome->action == ACTION_KEPT && !trimmed ? STYLE_PLAIN
									    : STYLE_GREEN,
				 action_words(outcome, dry));
		table_add_owned(&table, units_size(trimmed ? trimmed : outcome->bytes));
		table_add_styled(&table, describe_verdict_style(assessment->verdict),
				 verdict_name(assessment->verdict));
		table_add(&table, assessment_detail(assessment));
	}
	table_print(&table);
	describe_note_bound(are_upper_bounds(outcomes));
	if (dry)
		print_dropped(outcomes, with_repo);
}

static void print_remedy(const struct outcomes *outcomes, enum verdict verdict, bool with_repo)
{
	const struct session_row *row = NULL;
	size_t count = 0;

	VEC_EACH(outcome, outcomes) {
		if (outcome->action == ACTION_KEPT && outcome->assessment->verdict == verdict) {
			row = &outcome->assessment->session->row;
			count++;
		}
	}
	if (!row)
		return;
	auto_free char *name =
		with_repo ? str_format("%lld", (long long)row->id) : str_dup(row->name);
	auto_free char *remedy = describe_remedy(verdict, count > 1 ? "NAME" : name);
	if (remedy)
		output_note("  %-14s %s", verdict_name(verdict), remedy);
}

static void print_totals(const struct outcomes *outcomes, bool dry)
{
	size_t removed = outcomes_count(outcomes, dry ? ACTION_WOULD_REMOVE : ACTION_REMOVED);
	size_t purged = outcomes_count(outcomes, dry ? ACTION_WOULD_PURGE : ACTION_PURGED);
	size_t trimmed = outcomes_count_trimmed(outcomes);
	auto_free char *freed = outcomes_freed(outcomes);
	auto_buf more = { 0 };

	if (purged)
		buf_format(&more, ", %s %zu", dry ? "purge" : "purged", purged);
	if (trimmed)
		buf_format(&more, ", %s %zu", dry ? "trim" : "trimmed", trimmed);
	if (outcomes->spare_bytes)
		buf_format(&more, ", %s spare trees", dry ? "drop" : "dropped");
	if (!removed && !more.len)
		return;
	if (dry)
		output_note("Would remove %zu session%s%s and free %s.", removed, plural(removed),
			    buf_str(&more), freed);
	else
		output_note("Removed %zu session%s%s and freed %s.%s", removed, plural(removed),
			    buf_str(&more), freed,
			    removed ? " To undo: sessions restore NAME" : "");
}

void outcomes_print_advice(const struct outcomes *outcomes, bool with_repo, bool dry)
{
	size_t kept = outcomes_count(outcomes, ACTION_KEPT);

	print_totals(outcomes, dry);
	if (kept)
		output_note("Kept %zu session%s:", kept, plural(kept));
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		print_remedy(outcomes, verdict, with_repo);
}

void outcomes_print_faults(const struct outcomes *outcomes)
{
	VEC_EACH(outcome, outcomes) {
		const struct assessment *result = outcome->assessment;

		if (verdict_is_fault(result->verdict))
			output_warning("kept '%s' of %s (%s): %s", result->session->row.name,
				       result->session->row.repo_path,
				       verdict_name(result->verdict), assessment_detail(result));
	}
}

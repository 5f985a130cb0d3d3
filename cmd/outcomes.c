#include "cmd/outcomes.h"

#include "base/path.h"
#include "base/str.h"
#include "base/units.h"
#include "cmd/describe.h"
#include "cmd/table.h"

void outcomes_print_json(const struct outcomes *outcomes)
{
	auto_json cJSON *object = json_object();

	json_add_int(object, "freed_bytes", outcomes->freed_bytes);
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
	}
	output_json(object);
}

void outcomes_print_table(const struct outcomes *outcomes, bool with_repo)
{
	static const struct table_column columns[] = {
		{ .title = "NAME" },   { .title = "ACTION" }, { "SIZE", .right = true },
		{ .title = "REASON" }, { .title = "DETAIL" },
	};
	AUTO(table) table = TABLE(columns);

	VEC_EACH(outcome, outcomes) {
		const struct assessment *assessment = outcome->assessment;
		const struct session_row *row = &assessment->session->row;

		table_add_owned(&table,
				with_repo ? path_join(path_basename(row->repo_path), row->name)
					  : str_dup(row->name));
		table_add_styled(&table, outcome->action == ACTION_KEPT ? STYLE_PLAIN : STYLE_GREEN,
				 outcome->action == ACTION_WOULD_REMOVE
					 ? "would remove"
					 : action_name(outcome->action));
		table_add_owned(&table, units_size(outcome->bytes));
		table_add_styled(&table,
				 verdict_is_fault(assessment->verdict) ? STYLE_RED : STYLE_PLAIN,
				 verdict_name(assessment->verdict));
		table_add(&table, assessment_detail(assessment));
	}
	table_print(&table);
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

void outcomes_print_advice(const struct outcomes *outcomes, bool with_repo)
{
	auto_free char *freed = units_size(outcomes->freed_bytes);
	size_t counts[ACTION_REMOVED + 1] = { 0 };

	VEC_EACH(outcome, outcomes)
		counts[outcome->action]++;
	if (counts[ACTION_REMOVED])
		output_note("Removed %zu session%s and freed %s. To undo: sessions restore NAME",
			    counts[ACTION_REMOVED], plural(counts[ACTION_REMOVED]), freed);
	if (counts[ACTION_WOULD_REMOVE])
		output_note("Would remove %zu session%s and free %s.", counts[ACTION_WOULD_REMOVE],
			    plural(counts[ACTION_WOULD_REMOVE]), freed);
	if (counts[ACTION_KEPT])
		output_note("Kept %zu session%s:", counts[ACTION_KEPT],
			    plural(counts[ACTION_KEPT]));
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		print_remedy(outcomes, verdict, with_repo);
}

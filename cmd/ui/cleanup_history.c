#include "cmd/ui/cleanup_history.h"

#include "base/path.h"
#include "base/str.h"
#include "base/units.h"
#include "cmd/ui/describe.h"

static const char *ending(const struct cleanup_run *run)
{
	if (run->error)
		return ", then failed: ";
	if (!run->finished_at)
		return "; it is still going, or was killed";
	return run->faults ? "; it needs attention" : "";
}

/* Its paths are borrowed. The caller frees its items. */
static struct drops drops_of(const struct cleanup_entry *entry)
{
	struct drops drops = { 0 };

	VEC_EACH(drop, &entry->drops)
		*VEC_PUSH(&drops) = (struct drop){ drop->path, drop->bytes, drop->partial };
	return drops;
}

static void print_entry(const struct cleanup_entry *entry)
{
	auto_free char *size = units_size(entry->freed_bytes);
	struct drops drops = drops_of(entry);
	auto_free char *dropped = describe_drops(&drops);

	free(drops.items);
	if (journal_is_shared(entry))
		output_line("  dropped %s (%s)",
			    str_eq(entry->reason, JOURNAL_SPARES) ? "spare trees"
								  : "package caches",
			    size);
	else
		output_line("  %s %s/%s (%s%s%s): %s", entry->action, path_basename(entry->repo),
			    entry->name, entry->reason, entry->freed_bytes ? ", " : "",
			    entry->freed_bytes ? size : "", entry->detail);
	if (*dropped)
		output_line("    dropped %s", dropped);
}

void history_print_entries(const struct cleanup_run *run)
{
	VEC_EACH(entry, &run->entries)
		print_entry(entry);
}

static void print_run(const struct cleanup_run *run, bool upper_bound)
{
	auto_free char *when = units_time(run->started_at);
	auto_free char *freed = describe_size(run->freed_bytes, upper_bound);

	output_line("%s  %s: freed %s, kept %lld%s%s", when,
		    run->automatic ? "automatic" : "by hand", freed, (long long)run->kept,
		    ending(run), str_or(run->error, ""));
	history_print_entries(run);
}

static int64_t shared_bytes(const struct cleanup_run *run, const char *what)
{
	VEC_EACH(entry, &run->entries)
		if (journal_is_shared(entry) && str_eq(entry->reason, what))
			return entry->freed_bytes;
	return 0;
}

void history_add_json(cJSON *object, const struct cleanup_run *run, bool upper_bound)
{
	json_add_time(object, "started_at", run->started_at);
	json_add_time(object, "finished_at", run->finished_at);
	json_add_bool(object, "automatic", run->automatic);
	json_add_string(object, "result", journal_result(run));
	json_add_string(object, "error", run->error);
	json_add_int(object, "freed_bytes", run->freed_bytes);
	describe_add_bound(object, upper_bound);
	json_add_int(object, "spare_bytes", shared_bytes(run, JOURNAL_SPARES));
	json_add_int(object, "package_cache_bytes", shared_bytes(run, JOURNAL_PACKAGES));
	json_add_int(object, "kept", run->kept);
	cJSON *array = json_add_array(object, "sessions");
	VEC_EACH(entry, &run->entries) {
		if (journal_is_shared(entry))
			continue;
		cJSON *item = json_add_object(array, NULL);
		json_add_int(item, "id", entry->session_id);
		json_add_string(item, "name", entry->name);
		json_add_string(item, "repo", entry->repo);
		json_add_string(item, "action", entry->action);
		json_add_string(item, "reason", entry->reason);
		json_add_string(item, "detail", entry->detail);
		json_add_int(item, "freed_bytes", entry->freed_bytes);
		json_add_bool(item, "needs_person", entry->needs_person);
		struct drops drops = drops_of(entry);
		describe_add_drops(item, &drops);
		free(drops.items);
	}
}

int history_print(struct store *store, bool json, struct error *err)
{
	auto_json cJSON *array = json_array();
	AUTO(cleanup_runs) runs = { 0 };

	if (journal_read(store, &runs, err) < 0)
		return -1;
	if (json) {
		VEC_EACH(run, &runs)
			history_add_json(json_add_object(array, NULL), run, store->shares_blocks);
		output_json(array);
		return 0;
	}
	for (size_t i = runs.len; i > 0; i--)
		print_run(&runs.items[i - 1], store->shares_blocks);
	if (!runs.len)
		output_note("No cleanup has run yet.");
	return 0;
}

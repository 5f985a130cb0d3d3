#include "cmd/schedule_status.h"

#include "base/units.h"
#include "cmd/output.h"

static void print_run(const struct cleanup_run *run)
{
	auto_free char *when = units_time(run->started_at);
	auto_free char *freed = units_size(run->freed_bytes);

	output_line("Last run:  %s, %s; freed %s, kept %lld", when, journal_result(run), freed,
		    (long long)run->kept);
	if (run->error)
		output_line("  %s", run->error);
	VEC_EACH(entry, &run->entries)
		output_line("  %s %s of %s (%s): %s", entry->action, entry->name, entry->repo,
			    entry->reason, entry->detail);
}

void schedule_status_print(const char *scheduler, const struct schedule_entry *entry,
			   const struct cleanup_run *last)
{
	auto_free char *every = units_age(entry->every);

	if (entry->installed) {
		output_line("Scheduled: by %s, %s%s", scheduler,
			    entry->every ? "every " : "at times of your own",
			    entry->every ? every : "");
		output_line("  %s", entry->where);
	} else {
		output_line("Scheduled: no. To start: sessions schedule install");
	}
	if (entry->installed && !entry->enabled)
		output_warning("the timer is not running: sessions schedule install --systemd");
	if (last->id)
		print_run(last);
	else
		output_line("Last run:  none yet");
}

static void add_run(cJSON *object, const struct cleanup_run *run)
{
	json_add_time(object, "started_at", run->started_at);
	json_add_time(object, "finished_at", run->finished_at);
	json_add_string(object, "result", journal_result(run));
	json_add_string(object, "error", run->error);
	json_add_int(object, "freed_bytes", run->freed_bytes);
	json_add_int(object, "kept", run->kept);
	cJSON *sessions = json_add_array(object, "sessions");
	VEC_EACH(entry, &run->entries) {
		cJSON *item = json_add_object(sessions, NULL);

		json_add_string(item, "name", entry->name);
		json_add_string(item, "repo", entry->repo);
		json_add_string(item, "action", entry->action);
		json_add_string(item, "reason", entry->reason);
		json_add_string(item, "detail", entry->detail);
		json_add_int(item, "bytes", entry->freed_bytes);
	}
}

void schedule_status_print_json(const char *scheduler, const struct schedule_entry *entry,
				const struct cleanup_run *last)
{
	auto_json cJSON *object = json_object();

	json_add_bool(object, "installed", entry->installed);
	json_add_bool(object, "enabled", entry->enabled);
	json_add_string(object, "scheduler", entry->installed ? scheduler : NULL);
	json_add_string(object, "entry", entry->where);
	if (entry->every)
		json_add_int(object, "every_seconds", entry->every);
	else
		json_add_null(object, "every_seconds");
	if (last->id)
		add_run(json_add_object(object, "last_run"), last);
	else
		json_add_null(object, "last_run");
	output_json(object);
}

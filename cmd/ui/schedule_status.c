#include "cmd/ui/schedule_status.h"

#include "base/units.h"
#include "cmd/ui/cleanup_history.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/output.h"

static void print_run(const struct cleanup_run *run, bool upper_bound)
{
	auto_free char *when = units_time(run->started_at);
	auto_free char *freed = describe_size(run->freed_bytes, upper_bound);

	output_line("Last run:  %s, %s; freed %s, kept %lld", when, journal_result(run), freed,
		    (long long)run->kept);
	if (run->error)
		output_line("  %s", run->error);
	history_print_entries(run);
}

void schedule_status_print(const char *scheduler, const struct schedule_entry *entry,
			   const struct cleanup_run *last, bool upper_bound)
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
		print_run(last, upper_bound);
	else
		output_line("Last run:  none yet");
}

void schedule_status_print_json(const char *scheduler, const struct schedule_entry *entry,
				const struct cleanup_run *last, bool upper_bound)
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
		history_add_json(json_add_object(object, "last_run"), last, upper_bound);
	else
		json_add_null(object, "last_run");
	output_json(object);
}

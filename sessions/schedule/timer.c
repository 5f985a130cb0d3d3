#include "sessions/schedule/timer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/str.h"

#define SERVICE "sessions-cleanup.service"
#define TIMER "sessions-cleanup.timer"
#define HEADER "# Managed by `sessions schedule`.\n"
#define INTERVAL_KEY "\nOnUnitActiveSec="

enum {
	MIN_INTERVAL = 60,
	MAX_INTERVAL = 366 * 24 * 60 * 60,
	FIRST_RUN_WITHIN = 5 * 60,
	UNIT_MAX_BYTES = 64 * 1024,
	SYSTEMCTL_TIMEOUT_MS = 60 * 1000,
};

struct unit {
	char *path;
	struct buf found; /* what the file held when we came */
	bool exists;
};

struct units {
	char *folder;
	struct unit service, timer;
};

static void units_free(struct units *units)
{
	free(units->folder);
	free(units->service.path);
	free(units->timer.path);
	buf_free(&units->service.found);
	buf_free(&units->timer.found);
}

static int read_unit(const char *folder, const char *name, struct unit *unit, struct error *err)
{
	unit->path = path_join(folder, name);
	unit->exists = fs_exists(AT_FDCWD, unit->path);
	return unit->exists ? fs_read(AT_FDCWD, unit->path, UNIT_MAX_BYTES, &unit->found, err) : 0;
}

static int read_units(struct units *units, struct error *err)
{
	units->folder = path_xdg("XDG_CONFIG_HOME", ".config", "systemd/user");
	if (!units->folder)
		return err_set(err, "there is no home folder: set HOME or XDG_CONFIG_HOME");
	if (read_unit(units->folder, SERVICE, &units->service, err) < 0)
		return -1;
	return read_unit(units->folder, TIMER, &units->timer, err);
}

static bool is_ours(const struct unit *unit)
{
	return unit->found.len && str_starts(unit->found.data, HEADER);
}

static int ask_systemctl(const char *const *args, struct buf *out, struct error *err)
{
	AUTO(proc_result) result = { 0 };
	auto_strv argv = { 0 };

	strv_add_all(&argv, ARGV("systemctl", "--user"));
	strv_add_all(&argv, args);
	if (proc_run(&(struct proc_spec){ .argv = strv_argv(&argv),
					  .env = proc_environ(),
					  .cwd = "/",
					  .timeout_ms = SYSTEMCTL_TIMEOUT_MS },
		     &result, err) < 0)
		return -1;
	if (result.status != 0)
		return err_set(err, "`systemctl --user %s` failed: %s", *args,
			       str_or(str_trim(buf_str(&result.diagnostics)), "no reason given"));
	buf_add_str(out, buf_str(&result.out));
	return 0;
}

static int systemctl(const char *const *args, struct error *err)
{
	auto_buf ignored = { 0 };

	return ask_systemctl(args, &ignored, err);
}

/* In double quotes. The characters in `doubled` would start a specifier or a variable. */
static void add_quoted(struct buf *unit, const char *text, const char *doubled)
{
	buf_add_char(unit, '"');
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			buf_add_char(unit, '\\');
		else if (strchr(doubled, *text))
			buf_add_char(unit, *text);
		buf_add_char(unit, *text);
	}
	buf_add_str(unit, "\"\n");
}

static void format_service(const struct schedule_job *job, struct buf *unit)
{
	buf_add_str(unit, HEADER "[Unit]\nDescription=Remove merged sessions\n\n"
				 "[Service]\nType=oneshot\nNice=10\n");
	VEC_EACH(setting, &job->env) {
		buf_add_str(unit, "Environment=");
		add_quoted(unit, *setting, "%");
	}
	/* As an argument, since systemd refuses a program whose own path holds a quote. */
	buf_add_str(unit, "ExecStart=/bin/sh -c 'exec \"$$0\" cleanup --auto' ");
	add_quoted(unit, job->program, "%$");
}

/* Without AccuracySec, systemd may be a minute late, which doubles the shortest interval. */
static void format_timer(const struct schedule_job *job, struct buf *unit)
{
	int64_t first_run = job->every < FIRST_RUN_WITHIN ? job->every : FIRST_RUN_WITHIN;

	buf_format(unit,
		   HEADER "[Unit]\nDescription=Remove merged sessions regularly\n\n"
			  "[Timer]\nAccuracySec=1\nOnActiveSec=%lld" INTERVAL_KEY "%lld\n\n"
			  "[Install]\nWantedBy=timers.target\n",
		   (long long)first_run, (long long)job->every);
}

static int write_unit(const struct unit *unit, const struct buf *text, struct error *err)
{
	return fs_replace(AT_FDCWD, unit->path, text->data, text->len, 0644, err);
}

static int delete_unit(const struct unit *unit, struct error *err)
{
	if (unlink(unit->path) < 0 && errno != ENOENT)
		return err_sys(err, "cannot delete '%s'", unit->path);
	return 0;
}

static void put_back(const struct unit *unit)
{
	if (unit->exists)
		write_unit(unit, &unit->found, NULL);
	else
		delete_unit(unit, NULL);
}

static int check_free(const struct unit *unit, struct error *err)
{
	if (unit->exists && !is_ours(unit))
		return err_set(err, "'%s' is a unit of your own: move it away first", unit->path);
	return 0;
}

int timer_check_interval(int64_t every, struct error *err)
{
	if (every < MIN_INTERVAL || every > MAX_INTERVAL)
		return err_usage(err, "the interval must lie between a minute and a year");
	return 0;
}

int timer_install(const struct schedule_job *job, struct error *err)
{
	AUTO(units) units = { 0 };
	auto_buf service = { 0 };
	auto_buf timer = { 0 };

	if (read_units(&units, err) < 0 || check_free(&units.service, err) < 0 ||
	    check_free(&units.timer, err) < 0 || fs_mkdirs(AT_FDCWD, units.folder, 0755, err) < 0)
		return -1;
	format_service(job, &service);
	format_timer(job, &timer);
	if (write_unit(&units.service, &service, err) == 0 &&
	    write_unit(&units.timer, &timer, err) == 0 &&
	    systemctl(ARGV("daemon-reload"), err) == 0 &&
	    systemctl(ARGV("enable", "--now", TIMER), err) == 0)
		return 0;
	put_back(&units.service);
	put_back(&units.timer);
	return err_hint(err, "To use cron instead, leave out --systemd.");
}

int timer_find(struct schedule_entry *entry, struct error *err)
{
	AUTO(units) units = { 0 };

	if (read_units(&units, err) < 0)
		return -1;
	if (!is_ours(&units.timer))
		return 0;
	char *cursor = strstr(units.timer.found.data, INTERVAL_KEY);
	if (cursor)
		cursor += strlen(INTERVAL_KEY);
	if (!cursor || !str_to_int(str_or(str_next(&cursor, '\n'), ""), &entry->every))
		entry->every = 0;
	entry->installed = true;
	entry->enabled = systemctl(ARGV("is-active", "--quiet", TIMER), NULL) == 0;
	entry->where = STEAL(units.timer.path);
	return 0;
}

int timer_remove(struct error *err)
{
	AUTO(units) units = { 0 };

	if (read_units(&units, err) < 0)
		return -1;
	if (!is_ours(&units.timer) && !is_ours(&units.service))
		return 0;
	if (is_ours(&units.timer) && (systemctl(ARGV("disable", "--now", TIMER), err) < 0 ||
				      delete_unit(&units.timer, err) < 0))
		return -1;
	if (is_ours(&units.service) && delete_unit(&units.service, err) < 0)
		return -1;
	return systemctl(ARGV("daemon-reload"), err);
}

int timer_add_variables(struct strv *env, struct error *err)
{
	auto_buf out = { 0 };

	if (ask_systemctl(ARGV("show-environment"), &out, err) < 0)
		return -1;
	char *cursor = out.data;
	for (char *value; (value = str_next(&cursor, '\n'));) {
		const char *name = str_next(&value, '=');

		/* It quotes unusual values for a shell. No token is among those. */
		if (name && value && !str_starts(value, "$'"))
			strv_set_env(env, name, value);
	}
	return 0;
}

#include "sessions/schedule/cron.h"

#include <string.h>

#include "base/fs.h"
#include "base/proc.h"
#include "base/str.h"

#define MARK " # managed by `sessions schedule`"

enum {
	MINUTE = 60,
	HOUR = 60 * MINUTE,
	DAY = 24 * HOUR,
	WEEK = 7 * DAY,
	NOT_FOUND = 127,
	MAX_PROCESS_NAME = 256,
	CRONTAB_TIMEOUT_MS = 30 * 1000,
};

/* A step starts afresh with each hour or day, so only a divisor of those is an interval. */
static char *time_fields(int64_t every)
{
	if (every <= 0 || every % MINUTE)
		return NULL;
	if (every < HOUR && HOUR % every == 0)
		return str_format("*/%d * * * * ", (int)(every / MINUTE));
	if (every < DAY && every % HOUR == 0 && DAY % every == 0)
		return str_format("0 */%d * * * ", (int)(every / HOUR));
	/* At noon, since cron skips what falls while a machine is off. */
	if (every == DAY || every == WEEK)
		return str_format("0 12 * * %s ", every == DAY ? "*" : "1");
	return NULL;
}

static int64_t interval_of(const char *line)
{
	for (int64_t every = MINUTE; every <= WEEK; every += every < HOUR ? MINUTE : HOUR) {
		auto_free char *fields = time_fields(every);

		if (fields && str_starts(line, fields))
			return every;
	}
	return 0;
}

int cron_check_interval(int64_t every, struct error *err)
{
	auto_free char *fields = time_fields(every);

	if (fields)
		return 0;
	error_set(err, ERROR_USAGE, "cron cannot keep to that interval");
	return err_hint(err, "Use minutes that divide an hour (15m), hours that divide a day (6h), "
			     "1d or 1w. --systemd takes any interval.");
}

/*
 * One word for cron and then the shell. Cron ends the command at a bare %, and its versions differ
 * on a backslash before another, so each backslash is followed by an empty pair of quotes.
 */
static void add_word(struct buf *line, const char *text)
{
	buf_add_char(line, '\'');
	for (; *text; text++) {
		if (*text == '\'')
			buf_add_str(line, "'\\''");
		else if (*text == '%')
			buf_add_str(line, "\\%");
		else if (*text == '\\')
			buf_add_str(line, "\\''");
		else
			buf_add_char(line, *text);
	}
	buf_add_str(line, "' ");
}

static char *format_line(const struct schedule_job *job)
{
	auto_free char *fields = time_fields(job->every);
	auto_buf line = { 0 };

	buf_add_str(&line, fields);
	VEC_EACH(setting, &job->env) {
		size_t name = strcspn(*setting, "=") + 1;

		buf_add(&line, *setting, name);
		add_word(&line, *setting + name);
	}
	add_word(&line, job->program);
	buf_add_str(&line, "cleanup --auto" MARK "\n");
	return buf_steal(&line);
}

static int run_crontab(const char *argument, const struct buf *input, struct proc_result *result,
		       struct error *err)
{
	auto_strv env = { 0 };

	strv_add_all(&env, proc_environ());
	strv_set_env(&env, "LC_ALL", "C");
	/* With this, Debian's would list its own header, which would then pile up. */
	strv_set_env(&env, "CRONTAB_NOHEADER", NULL);
	return proc_run(&(struct proc_spec){ .argv = ARGV("crontab", argument),
					     .env = strv_argv(&env),
					     .cwd = "/",
					     .input = input,
					     .timeout_ms = CRONTAB_TIMEOUT_MS },
			result, err);
}

/* A table that could not be read must never pass for an empty one: it would be overwritten. */
static int read_table(struct buf *table, struct error *err)
{
	AUTO(proc_result) result = { 0 };

	if (run_crontab("-l", NULL, &result, err) < 0)
		return -1;
	const char *said = str_trim(buf_str(&result.diagnostics));
	if (result.status == 0)
		buf_add(table, buf_str(&result.out), result.out.len);
	else if (result.status != NOT_FOUND && !strstr(said, "no crontab for"))
		return err_set(err, "cannot read your crontab: %s", str_or(said, "crontab failed"));
	return 0;
}

static int write_table(const struct buf *table, struct error *err)
{
	AUTO(proc_result) result = { 0 };

	if (run_crontab("-", table, &result, err) < 0)
		return -1;
	if (result.status == NOT_FOUND)
		return err_set(err, "there is no crontab program: install cron, or use --systemd");
	if (result.status != 0)
		return err_set(err, "cannot write your crontab: %s",
			       str_or(str_trim(buf_str(&result.diagnostics)), "crontab failed"));
	return 0;
}

/* A copy of the line at *offset, which moves past its line feed. NULL at the end. */
static char *next_line(const struct buf *table, size_t *offset)
{
	if (*offset >= table->len)
		return NULL;
	const char *start = table->data + *offset;
	const char *end = memchr(start, '\n', table->len - *offset);
	size_t len = end ? (size_t)(end - start) : table->len - *offset;

	*offset += len + (end != NULL);
	return str_ndup(start, len);
}

/* A line that the user has commented out is theirs. */
static bool is_ours(const char *line)
{
	return line[strspn(line, " \t")] != '#' && str_ends(line, MARK);
}

/* Put `ours`, which may be NULL, in place of every line of ours. */
static int rewrite(const char *ours, struct error *err)
{
	auto_buf before = { 0 };
	auto_buf after = { 0 };

	if (read_table(&before, err) < 0)
		return -1;
	for (size_t start = 0, end = 0; start < before.len; start = end) {
		auto_free char *line = next_line(&before, &end);

		if (!is_ours(line))
			buf_add(&after, before.data + start, end - start);
		else if (ours)
			buf_add_str(&after, STEAL(ours));
	}
	if (ours)
		buf_format(&after, "%s%s",
			   after.len && after.data[after.len - 1] != '\n' ? "\n" : "", ours);
	if (before.len == after.len && memcmp(buf_str(&before), buf_str(&after), after.len) == 0)
		return 0;
	return write_table(&after, err);
}

int cron_install(const struct schedule_job *job, struct error *err)
{
	if (cron_check_interval(job->every, err) < 0)
		return -1;
	auto_free char *line = format_line(job);
	return rewrite(line, err);
}

int cron_remove(struct error *err)
{
	return rewrite(NULL, err);
}

int cron_find(struct schedule_entry *entry, struct error *err)
{
	auto_buf table = { 0 };

	if (read_table(&table, err) < 0)
		return -1;
	for (size_t offset = 0; offset < table.len && !entry->installed;) {
		auto_free char *line = next_line(&table, &offset);

		if (!is_ours(line))
			continue;
		entry->installed = entry->enabled = true;
		entry->every = interval_of(line);
		entry->where = STEAL(line);
	}
	return 0;
}

/* NAME = VALUE, where the value may be in quotes and nothing is expanded. */
static void add_variable(struct strv *env, char *line)
{
	char *equals = strchr(line, '=');

	if (!equals)
		return;
	*equals = '\0';
	const char *name = str_trim(line);
	char *value = str_trim(equals + 1);
	size_t len = strlen(value);

	if (!*name || strpbrk(name, "# \t"))
		return;
	if (len >= 2 && strchr("'\"", *value) && value[len - 1] == *value) {
		value[len - 1] = '\0';
		value++;
	}
	strv_set_env(env, name, value);
}

int cron_add_variables(struct strv *env, struct error *err)
{
	auto_buf table = { 0 };

	if (read_table(&table, err) < 0)
		return -1;
	for (size_t offset = 0; offset < table.len;) {
		auto_free char *line = next_line(&table, &offset);

		if (is_ours(line))
			break;
		add_variable(env, line);
	}
	return 0;
}

bool cron_is_running(void)
{
	auto_close int proc = fs_open_dir(AT_FDCWD, "/proc", NULL);
	auto_strv entries = { 0 };

	/* Other users' processes may be hidden, and systemd-cron has timers in place of a daemon.
	 */
	if (proc < 0 || !fs_exists(proc, "1/comm") || fs_list(proc, &entries, NULL) < 0 ||
	    fs_exists(AT_FDCWD, "/run/systemd/units/invocation:cron-update.path"))
		return true;
	VEC_EACH(entry, &entries) {
		auto_free char *path = str_format("%s/comm", *entry);
		auto_buf name = { 0 };

		if (fs_read(proc, path, MAX_PROCESS_NAME, &name, NULL) == 0 &&
		    str_in(str_trim(buf_str(&name)), ARGV("cron", "crond", "fcron")))
			return true;
	}
	return false;
}

#include "sessions/limits/scope.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/proc_tree.h"
#include "base/str.h"
#include "sessions/config/limits.h"

#define CGROUPS "/sys/fs/cgroup"

enum {
	PATIENCE_MS = 30 * 1000,
	LOOK_MS = 5,
	FILE_LIMIT = 64 * 1024,
	MAX_ROUNDS = 20,
	SECOND_US = 1000 * 1000
};

static const struct {
	const char *property, *file;
} controls[LIMIT_DISK] = {
	[LIMIT_MEMORY] = { "MemoryMax", "memory.max" },
	[LIMIT_CPUS] = { "CPUQuotaPerSecUSec", "cpu.max" },
	[LIMIT_PROCESSES] = { "TasksMax", "pids.max" },
};

/* Root has the system's manager. A job of cron has no variable that names the user's. */
static int call_manager(const struct strv *words, struct error *err)
{
	auto_free char *runtime = str_format("/run/user/%u", geteuid());
	AUTO(proc_result) result = { 0 };
	auto_strv argv = { 0 };
	auto_strv env = { 0 };

	strv_add_all(&env, proc_environ());
	strv_set_env(&env, "XDG_RUNTIME_DIR", str_or(getenv("XDG_RUNTIME_DIR"), runtime));
	strv_add_all(&argv, ARGV("busctl", geteuid() ? "--user" : "--system", "call",
				 "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
				 "org.freedesktop.systemd1.Manager"));
	strv_add_all(&argv, strv_argv(words));
	if (proc_run(&(struct proc_spec){ .argv = strv_argv(&argv),
					  .env = strv_argv(&env),
					  .timeout_ms = PATIENCE_MS },
		     &result, err) < 0)
		return -1;
	if (!result.status)
		return 0;
	error_set(err, ERROR_FAILURE, "systemd's user manager made no scope: %s",
		  str_trim(buf_str(&result.diagnostics)));
	return err_hint(err, "It takes systemd and a user bus, as from the package "
			     "dbus-user-session. Outside a login: loginctl enable-linger");
}

static void add_number(struct strv *words, const char *property, int64_t amount)
{
	strv_add_all(words, ARGV(property, "t"));
	strv_format(words, "%llu", (unsigned long long)amount);
}

/* To systemd, the highest number is no limit. Swap would only make a runaway slower. */
static int set_properties(const struct cgroup_scope *scope, const int64_t amounts[LIMIT_KINDS],
			  struct error *err)
{
	auto_strv words = { 0 };

	strv_add_all(&words, ARGV("SetUnitProperties", "sba(sv)", scope->unit, "true", "4"));
	for (enum limit_kind kind = 0; kind < LIMIT_DISK; kind++)
		add_number(&words, controls[kind].property,
			   amounts[kind]
				   ? amounts[kind] *
					     (kind == LIMIT_CPUS ? SECOND_US / LIMIT_ONE_CPU : 1)
				   : -1);
	add_number(&words, "MemorySwapMax", amounts[LIMIT_MEMORY] ? 0 : -1);
	return call_manager(&words, err);
}

/* NULL unless the process is in the scope. The caller frees. */
static char *folder_of(pid_t pid, const char *unit, bool *exists)
{
	auto_free char *path = str_format("/proc/%d/cgroup", pid);
	auto_buf text = { 0 };

	*exists = fs_read(AT_FDCWD, path, FILE_LIMIT, &text, NULL) == 0;
	for (char *rest = buf_str(&text), *line; (line = str_next(&rest, '\n'));)
		if (str_starts(line, "0::") && strstr(line, unit))
			return str_format(CGROUPS "%s", line + strlen("0::"));
	return NULL;
}

/* Without OOMPolicy, one killed child would end the session. Before systemd 253, a scope may know
 * no such thing. */
static int start_scope(struct cgroup_scope *scope, pid_t keeper, bool with_policy,
		       struct error *err)
{
	auto_strv words = { 0 };

	strv_add_all(&words, ARGV("StartTransientUnit", "ssa(sv)a(sa(sv))", scope->unit, "fail",
				  with_policy ? "4" : "3", "Delegate", "b", "true", "CollectMode",
				  "s", "inactive-or-failed", "PIDs", "au", "1"));
	strv_format(&words, "%d", keeper);
	strv_add_all(&words, with_policy ? ARGV("OOMPolicy", "s", "continue", "0") : ARGV("0"));
	return call_manager(&words, err);
}

static int enter(struct cgroup_scope *scope, pid_t keeper, struct error *err)
{
	int64_t deadline = clock_ms() + PATIENCE_MS;
	bool exists = true;

	if (!fs_exists(AT_FDCWD, CGROUPS "/cgroup.controllers"))
		return err_set(err, "this machine has no cgroup v2 at " CGROUPS);
	str_take(&scope->unit, str_format("sessions-%d.scope", keeper));
	if (start_scope(scope, keeper, true, NULL) < 0 &&
	    start_scope(scope, keeper, false, err) < 0)
		return -1;
	while (!(scope->folder = folder_of(keeper, scope->unit, &exists)) && exists &&
	       clock_ms() < deadline)
		clock_sleep_ms(LOOK_MS);
	return scope->folder
		       ? 0
		       : err_set(err, "systemd did not move the sandbox into %s", scope->unit);
}

/* A process may fork before it has been moved, so this goes on until none is left outside. */
static int gather(const struct cgroup_scope *scope, pid_t keeper, struct error *err)
{
	for (int round = 0; round < MAX_ROUNDS; round++) {
		AUTO(proc_tree) tree = { 0 };
		auto_strv outside = { 0 };
		auto_strv words = { 0 };

		proc_tree_read(keeper, &tree);
		VEC_EACH(process, &tree) {
			bool exists = false;
			auto_free char *folder = folder_of(process->pid, scope->unit, &exists);

			if (!folder && exists && process->resident_bytes)
				strv_format(&outside, "%d", process->pid);
		}
		if (!outside.len)
			return 0;
		strv_add_all(&words, ARGV("AttachProcessesToUnit", "ssau", scope->unit, ""));
		strv_format(&words, "%zu", outside.len);
		strv_add_all(&words, strv_argv(&outside));
		call_manager(&words, NULL);
	}
	return err_set(err, "some of the sandbox's processes could not be moved into %s",
		       scope->unit);
}

static bool is_in_force(const struct cgroup_scope *scope, enum limit_kind kind, int64_t amount)
{
	auto_free char *path = path_join(scope->folder, controls[kind].file);
	auto_buf text = { 0 };
	char *rest = NULL;

	fs_read(AT_FDCWD, path, FILE_LIMIT, &text, NULL);
	int64_t shown = strtoll(buf_str(&text), &rest, 10);
	int64_t period = kind == LIMIT_CPUS ? strtoll(rest, NULL, 10) : 0;
	/* The kernel rounds memory down to whole pages. */
	return !amount ||
	       (shown > 0 && (period ? shown * LIMIT_ONE_CPU / period : shown) <= amount);
}

static int check_in_force(const struct cgroup_scope *scope, const int64_t amounts[LIMIT_KINDS],
			  struct error *err)
{
	int64_t deadline = clock_ms() + PATIENCE_MS / 10;

	for (enum limit_kind kind = 0; kind < LIMIT_DISK; kind++) {
		while (!is_in_force(scope, kind, amounts[kind]) && clock_ms() < deadline)
			clock_sleep_ms(LOOK_MS);
		if (is_in_force(scope, kind, amounts[kind]))
			continue;
		error_set(err, ERROR_FAILURE,
			  "systemd did not set %s, so that controller is not delegated to you",
			  controls[kind].file);
		return err_hint(err, "An administrator can give user@.service the line: "
				     "Delegate=cpu memory pids");
	}
	return 0;
}

int cgroup_scope_apply(struct cgroup_scope *scope, pid_t keeper, const int64_t amounts[LIMIT_KINDS],
		       struct error *err)
{
	if ((!scope->folder && enter(scope, keeper, err) < 0) || gather(scope, keeper, err) < 0 ||
	    set_properties(scope, amounts, err) < 0)
		return -1;
	if (check_in_force(scope, amounts, err) < 0) {
		/* The others have taken effect, and a refusal must change nothing. */
		set_properties(scope, scope->amounts, NULL);
		return -1;
	}
	memcpy(scope->amounts, amounts, sizeof(scope->amounts));
	return 0;
}

int64_t cgroup_scope_hits(const struct cgroup_scope *scope, enum limit_kind kind)
{
	auto_free char *path = path_join(str_or(scope->folder, ""),
					 kind == LIMIT_MEMORY ? "memory.events" : "pids.events");
	const char *key = kind == LIMIT_MEMORY ? "oom_kill " : "max ";
	auto_buf text = { 0 };

	if (scope->folder)
		fs_read(AT_FDCWD, path, FILE_LIMIT, &text, NULL);
	for (char *rest = buf_str(&text), *line; (line = str_next(&rest, '\n'));)
		if (str_starts(line, key))
			return strtoll(line + strlen(key), NULL, 10);
	return 0;
}

void cgroup_scope_free(struct cgroup_scope *scope)
{
	free(scope->unit);
	free(scope->folder);
}

#include "sessions/agents/transcript_users.h"

#include <inttypes.h>
#include <string.h>

#include "base/fs.h"
#include "base/json.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/files/users.h"

enum {
	RECORD_LIMIT = 64 * 1024,
	/* Fields of /proc/PID/stat, counted from the one after the program's name. */
	FIELD_STATE = 0,
	FIELD_START = 19,
};

/* A pid file outlives a crash, and its pid may be another process's by now: `start` tells. */
static bool is_alive(int64_t pid, const char *start)
{
	auto_free char *path = str_format("/proc/%" PRId64 "/stat", pid);
	auto_buf line = { 0 };
	auto_strv fields = { 0 };

	if (fs_read(AT_FDCWD, path, RECORD_LIMIT, &line, NULL) < 0)
		return false;
	const char *name_end = strrchr(buf_str(&line), ')');
	strv_split(&fields, name_end ? name_end + 1 : "", ' ');
	return fields.len > FIELD_START && !str_eq(fields.items[FIELD_STATE], "Z") &&
	       (!start || str_eq(fields.items[FIELD_START], start));
}

/* The live process that this pid file gives for the conversation, or 0. */
static int64_t registered_pid(int dir_fd, const char *name, const char *id)
{
	auto_buf text = { 0 };
	auto_json cJSON *record = NULL;
	int64_t pid = 0;

	if (!str_ends(name, ".json") ||
	    fs_read_beneath(dir_fd, name, RECORD_LIMIT, &text, NULL) < 0 ||
	    json_parse(buf_str(&text), text.len, &record, NULL) < 0 ||
	    !str_eq(json_get_string(record, "sessionId"), id) || !json_get_int(record, "pid", &pid))
		return 0;
	return is_alive(pid, json_get_string(record, "procStart")) ? pid : 0;
}

/* Claude Code opens its transcript only for each write, but keeps a pid file. */
static char *find_registered(const struct transcript_format *format, const char *id,
			     const char *state)
{
	auto_free char *folder = path_join(state, format->pid_folder);
	auto_close int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	auto_strv names = { 0 };

	if (fd >= 0)
		fs_list(fd, &names, NULL);
	for (size_t i = 0; i < names.len; i++) {
		int64_t pid = registered_pid(fd, names.items[i], id);

		if (pid)
			return str_format("%s (pid %" PRId64 ")", format->agent, pid);
	}
	return NULL;
}

static char *find_holder(const char *path)
{
	AUTO(tree_users) users = { 0 };

	tree_users_scan(&users, ARGV(path));
	return tree_users_find(&users, path);
}

int transcript_require_closed(const struct transcript_format *format, const char *id,
			      const char *state, const char *path, struct error *err)
{
	auto_free char *who = format->pid_folder ? find_registered(format, id, state) : NULL;

	if (!who && path)
		who = find_holder(path);
	return who ? err_refuse(err, "%s has the conversation open: close it and try again", who)
		   : 0;
}

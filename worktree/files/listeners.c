#include "worktree/files/listeners.h"

#include <string.h>

#include "base/fs.h"
#include "base/str.h"

#define LISTENING "0A"

enum { PROC_FILE_LIMIT = 16 * 1024 * 1024, HEX = 16, FIRST_CHOSEN_PORT = 32768 };

/* The columns of /proc/net/tcp. */
enum column { LOCAL_ADDRESS = 1, STATE = 3, INODE = 9, COLUMNS };

static void add_listening(int process, const struct strv *sockets, unsigned long highest,
			  struct ports *ports)
{
	auto_buf table = { 0 };

	fs_read(process, "net/tcp", PROC_FILE_LIMIT, &table, NULL);
	fs_read(process, "net/tcp6", PROC_FILE_LIMIT, &table, NULL);
	for (char *rest = buf_str(&table), *line; (line = str_next(&rest, '\n'));) {
		auto_strv columns = { 0 };

		strv_split(&columns, line, ' ');
		if (columns.len < COLUMNS || !str_eq(columns.items[STATE], LISTENING))
			continue;
		auto_free char *link = str_format("socket:[%s]", columns.items[INODE]);
		const char *colon = strchr(columns.items[LOCAL_ADDRESS], ':');
		if (colon && strv_has(sockets, link) && strtoul(colon + 1, NULL, HEX) <= highest)
			*VEC_PUSH(ports) = (uint16_t)strtoul(colon + 1, NULL, HEX);
	}
}

static void list_in(int process, const char *folder, struct strv *names)
{
	auto_close int dir = fs_open_dir(process, folder, NULL);

	if (dir >= 0)
		fs_list(dir, names, NULL);
}

static bool is_program(int process, const char *program)
{
	auto_buf name = { 0 };

	return fs_read(process, "comm", PROC_FILE_LIMIT, &name, NULL) == 0 &&
	       str_starts(buf_str(&name), program);
}

void listeners_below(pid_t top, const char *agent, struct ports *ports)
{
	auto_free char *path = str_format("/proc/%d", top);
	auto_close int process = fs_open_dir(AT_FDCWD, path, NULL);
	auto_strv descriptors = { 0 };
	auto_strv sockets = { 0 };
	auto_strv threads = { 0 };
	auto_buf children = { 0 };
	int64_t child = 0;

	list_in(process, "fd", &descriptors);
	VEC_EACH(number, &descriptors) {
		auto_free char *name = str_format("fd/%s", *number);
		auto_free char *target = fs_read_link(process, name);

		if (target && str_starts(target, "socket:"))
			strv_add(&sockets, target);
	}
	if (sockets.len)
		add_listening(process, &sockets,
			      is_program(process, agent) ? FIRST_CHOSEN_PORT - 1 : UINT16_MAX,
			      ports);
	list_in(process, "task", &threads);
	VEC_EACH(thread, &threads) {
		auto_free char *name = str_format("task/%s/children", *thread);

		fs_read(process, name, PROC_FILE_LIMIT, &children, NULL);
	}
	for (char *rest = buf_str(&children), *word; (word = str_next(&rest, ' '));)
		if (str_to_int(word, &child))
			listeners_below((pid_t)child, agent, ports);
}

void ports_free(struct ports *ports)
{
	VEC_FREE(ports);
}

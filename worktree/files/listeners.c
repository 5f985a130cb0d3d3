#include "worktree/files/listeners.h"

#include <string.h>

#include "base/fs.h"
#include "base/proc_tree.h"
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

static void add_process(const struct proc_facts *facts, const char *agent, struct ports *ports)
{
	auto_free char *path = str_format("/proc/%d", facts->pid);
	auto_close int process = fs_open_dir(AT_FDCWD, path, NULL);
	auto_close int folder = fs_open_dir(process, "fd", NULL);
	auto_strv descriptors = { 0 };
	auto_strv sockets = { 0 };

	if (folder >= 0)
		fs_list(folder, &descriptors, NULL);
	VEC_EACH(number, &descriptors) {
		auto_free char *target = fs_read_link(folder, *number);

		if (target && str_starts(target, "socket:"))
			strv_add(&sockets, target);
	}
	if (sockets.len)
		add_listening(process, &sockets,
			      str_starts(facts->name, agent) ? FIRST_CHOSEN_PORT - 1 : UINT16_MAX,
			      ports);
}

void listeners_below(pid_t top, const char *agent, struct ports *ports)
{
	AUTO(proc_tree) tree = { 0 };

	proc_tree_read(top, &tree);
	VEC_EACH(facts, &tree)
		add_process(facts, agent, ports);
}

void ports_free(struct ports *ports)
{
	VEC_FREE(ports);
}

#include "base/proc_tree.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"

enum { FILE_LIMIT = 16 * 1024 * 1024 };

/* The fields of /proc/PID/stat that follow the name. */
enum field { FIRST_TIME = 11, LAST_TIME = 14, THREADS = 17, RESIDENT_PAGES = 21 };

static void read_facts(int process, struct proc_facts *facts)
{
	auto_buf stat = { 0 };

	fs_read(process, "stat", FILE_LIMIT, &stat, NULL);
	const char *name = strchr(buf_str(&stat), '(');
	char *rest = strrchr(stat.data, ')');
	if (!name || !rest || !rest[1])
		return;
	snprintf(facts->name, sizeof(facts->name), "%.*s", (int)(rest - name - 1), name + 1);
	rest += 2;
	for (int field = 0; field <= RESIDENT_PAGES; field++) {
		int64_t number = strtoll(str_or(str_next(&rest, ' '), "0"), NULL, 10);

		if (field >= FIRST_TIME && field <= LAST_TIME)
			facts->cpu_ms += number * 1000 / sysconf(_SC_CLK_TCK);
		else if (field == THREADS)
			facts->threads = number;
		else if (field == RESIDENT_PAGES)
			facts->resident_bytes = number * sysconf(_SC_PAGESIZE);
	}
}

static void add_children(int process, struct proc_tree *tree)
{
	auto_close int tasks = fs_open_dir(process, "task", NULL);
	auto_strv threads = { 0 };
	auto_buf children = { 0 };
	int64_t child = 0;

	if (tasks >= 0)
		fs_list(tasks, &threads, NULL);
	VEC_EACH(thread, &threads) {
		auto_free char *name = str_format("%s/children", *thread);

		fs_read(tasks, name, FILE_LIMIT, &children, NULL);
	}
	for (char *rest = buf_str(&children), *word; (word = str_next(&rest, ' '));)
		if (str_to_int(word, &child))
			VEC_PUSH(tree)->pid = (pid_t)child;
}

void proc_tree_read(pid_t top, struct proc_tree *tree)
{
	size_t next = tree->len;

	for (VEC_PUSH(tree)->pid = top; next < tree->len; next++) {
		auto_free char *path = str_format("/proc/%d", tree->items[next].pid);
		auto_close int process = fs_open_dir(AT_FDCWD, path, NULL);

		read_facts(process, &tree->items[next]);
		add_children(process, tree);
	}
}

void proc_tree_free(struct proc_tree *tree)
{
	VEC_FREE(tree);
}

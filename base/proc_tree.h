/* A process and all below it, as /proc shows them. What cannot be read there is passed over. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct proc_facts {
	pid_t pid;
	char name[16];
	int64_t threads, resident_bytes;
	int64_t cpu_ms; /* its own, and that of the children that it has waited for */
};

struct proc_tree {
	struct proc_facts *items; /* a parent comes before its children */
	size_t len, cap;
};

void proc_tree_read(pid_t top, struct proc_tree *tree);
void proc_tree_free(struct proc_tree *tree);

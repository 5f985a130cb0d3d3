/*
 * The session lists of several machines, asked for at the same time. What a host sends is capped
 * and checked for its shape, and remains untrusted text.
 */
#pragma once

#include "base/json.h"
#include "base/proc.h"
#include "base/strv.h"

/* Stands for this machine, which is asked without ssh. */
#define REMOTE_LIST_LOCAL "."

struct remote_list_host {
	const char *name;
	cJSON *sessions; /* its latest list, in which each has a `host`; NULL if it has none now */
	char *fault;     /* why its last attempt failed, until one succeeds */
	char *remarks;   /* what it said on standard error beside a good list */

	struct proc_child child;
	int output, errors;
	struct buf partial, diagnostics;
	int64_t due_ms; /* when its first list must be here, or the next attempt begins */
};

/* Set the first three, and zero the rest. */
struct remote_list {
	const char *const *words; /* the command that prints a list as one line of JSON */
	int64_t timeout_s;
	bool lasting; /* that command prints one at each change; a lost host is tried again */
	struct {
		struct remote_list_host *items;
		size_t len, cap;
	} hosts;
};

/* `names` are borrowed. Returns once each has a list or a fault. */
void remote_list_ask(struct remote_list *remotes, const struct strv *names);
/* For a lasting one: take in what arrives next. False once nobody reads `watched_fd` any more. */
bool remote_list_follow(struct remote_list *remotes, int watched_fd);
void remote_list_free(struct remote_list *remotes);

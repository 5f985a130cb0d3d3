/* Finds what is wrong with the machine or the store, and repairs what is safe. Nothing here deletes
 * work. */
#pragma once

#include "sessions/store/scope.h"

enum finding_action {
	FINDING_REPAIRED,
	FINDING_WOULD_REPAIR,
	FINDING_NEEDS_PERSON,
};

struct finding {
	const char *check;
	enum finding_action action;
	char *session; /* its name, or NULL */
	char *problem;
	char *detail;  /* what was done, or would be, or what a person should know */
	char *command; /* for a person to run, or NULL */
};

struct findings {
	struct finding *items;
	size_t len, cap;
	struct strv working; /* the kernel features that were tried with success */
};

/*
 * Run every check. This opens `store`, which starts zeroed, since the usual way fails on a damaged
 * one. A check that fails is a finding; only a store that cannot be used at all is an error.
 */
int doctor_examine(struct store *store, bool dry_run, struct findings *findings, struct error *err);
void findings_free(struct findings *findings);

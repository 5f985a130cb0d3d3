/* The sandbox's file system, as a list of steps that start from an empty read-only root. */
#pragma once

#include "base/error.h"
#include "sandbox/host.h"

enum plan_kind {
	PLAN_BIND,    /* the host's file or folder `source` */
	PLAN_DEVICE,  /* the host's device `source`, to use but not to alter */
	PLAN_EMPTY,   /* a folder in memory, of mode `source` if set; later steps may fill it */
	PLAN_FILE,    /* a file whose text is `source` */
	PLAN_LINK,    /* a symbolic link to `source` */
	PLAN_PROC,    /* the sandbox's own processes */
	PLAN_SYS,     /* sysfs, with the sandbox's own network devices */
	PLAN_PTS,     /* the sandbox's own terminals */
	PLAN_PROTECT, /* what an earlier step put there becomes read-only */
	PLAN_MASK,    /* the file that an earlier step put there cannot be opened */
	PLAN_COVER,   /* the folder that an earlier step put there is empty and read-only */
	PLAN_PIN,     /* what an earlier step put there cannot be renamed or removed */
	/*
	 * A short cut: the host's folder with the plan's files over it, read-only, in one mount.
	 * Where the kernel refuses, the later steps show the same entry by entry.
	 */
	PLAN_OVERLAY,
};

struct plan_step {
	enum plan_kind kind;
	char *source;
	char *target;
	enum sandbox_access access;
	bool optional;      /* may be left out if the host turns out not to have it */
	const char *origin; /* borrowed from the rule that asked for it; else NULL */
};

/* In order: no step lies over one that comes after it. */
struct plan {
	struct plan_step *items;
	size_t len, cap;
	int64_t memory_folder_bytes; /* as in the policy */
};

/* Makes no system call. Fails for a path that is not absolute and normal. */
int plan_build(const struct sandbox_policy *policy, const struct host_facts *facts,
	       struct plan *plan, struct error *err);
void plan_free(struct plan *plan);

/* The result is valid until the next step is added. */
struct plan_step *plan_add(struct plan *plan, enum plan_kind kind, const char *source,
			   const char *target, enum sandbox_access access);
/* The step that decides what is at `path`, or NULL if that is the empty root. */
const struct plan_step *plan_step_at(const struct plan *plan, const char *path);

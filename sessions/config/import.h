/* The sandbox settings in a VS Code settings.json, translated. Makes no system call. */
#pragma once

#include "base/json.h"
#include "base/strv.h"

enum { IMPORT_MAX_BYTES = 1024 * 1024 };

struct import_remark {
	char *key; /* as the file spells it */
	unsigned line;
	char *reason;
};

struct import_remarks {
	struct import_remark *items;
	size_t len, cap;
};

/* What only the machine can tell. Embed it in a struct of your own. */
struct import_judge {
	/* Fails if this entry of our list `key` must be left out. May set *difference. */
	int (*try_path)(const struct import_judge *self, const char *key, const char *path,
			const char **difference, struct error *err);
	const char *home;   /* may be NULL */
	bool needs_sandbox; /* the settings so far have a rule that only a sandbox enforces */
	bool lacks_sandbox; /* they turn it off */
};

struct import {
	const struct import_judge *judge; /* the caller sets it, or leaves it NULL */
	cJSON *settings;                  /* an object of our keys, with dots, and checked values */
	struct import_remarks
		skipped; /* every sandbox setting or list entry that is not in `settings` */
	struct import_remarks differences; /* those that are, but act otherwise than in VS Code */
	bool open_network; /* the file leaves the network open, so `*` is among the domains */
};

/* Settings on other subjects are passed over. An error starts with "line N: ". */
int import_translate(const char *bytes, size_t len, struct import *import, struct error *err);
void import_free(struct import *import);

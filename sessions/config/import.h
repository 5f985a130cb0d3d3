/* The sandbox settings in a VS Code settings.json, translated. Makes no system call. */
#pragma once

#include "base/json.h"
#include "base/strv.h"

enum { IMPORT_MAX_BYTES = 1024 * 1024 };

struct import_skip {
	char *key; /* as the file spells it */
	unsigned line;
	char *reason;
};

struct import {
	cJSON *settings; /* an object of our keys, with dots, and checked values */
	struct {
		struct import_skip *items;
		size_t len, cap;
	} skipped;         /* every sandbox setting or list entry that is not in `settings` */
	bool open_network; /* the file leaves the network open, so `*` is among the domains */
};

/* Settings on other subjects are passed over. An error starts with "line N: ". */
int import_translate(const char *bytes, size_t len, struct import *import, struct error *err);
void import_free(struct import *import);

/* A settings file that is being changed. Other changes in its folder wait until it is freed. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "sessions/config/config.h"

/* Start it as `AUTO(draft) draft = { .lock = -1 };` */
struct draft {
	char *path; /* with links resolved */
	enum config_author author;
	struct buf text;
	mode_t mode;
	int lock;
};

/* The file need not exist. A user's file may be a link, which stays one. */
int draft_open(struct draft *draft, const char *path, enum config_author author, struct error *err);
/* Replace the file atomically, if all of the new text is valid. */
int draft_save(const struct draft *draft, struct error *err);
void draft_free(struct draft *draft);

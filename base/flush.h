/* Gets files onto the disk, so that they outlast a power cut. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum {
	/* Past this many files it is quicker to flush their whole filesystem. */
	FLUSH_MAX_FILES = 200
};

/* Flush `path`, with all that is below it. It need not exist. No link below it is followed. */
int flush_path(const char *path, struct error *err);
/* Flush the files at `paths` below `root`, passing over links and what is not there. */
int flush_files(const char *root, const struct strv *paths, struct error *err);
/* Flush the folder that holds `path`, which makes a rename or deletion of `path` last. */
int flush_parent(const char *path, struct error *err);

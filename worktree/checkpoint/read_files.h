/* The part of a capture that reads files and stores their bytes. */
#pragma once

#include "worktree/checkpoint/capture.h"

/*
 * Fill repo->files from those of the sorted `paths` that are there, and add to the capture's lists
 * what is left out. A file whose bytes Git LFS has in the pool is stored as its pointer.
 */
int read_files(struct capture *capture, struct captured_repo *repo, const struct strv *paths,
	       struct error *err);

/* The bytes of a regular file, or the text of a link, reached through no other link. */
int read_file_or_link(int top, const char *path, size_t limit, struct buf *content,
		      struct error *err);
/* If `blob` is a pointer, the file in the pool that it stands for, opened. Otherwise -1. */
int read_lfs_object(const struct workspace *space, const char *blob);

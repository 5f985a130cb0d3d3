/*
 * Single files and folders. Descriptors are close-on-exec. `dir_fd` may be AT_FDCWD.
 * Below anything that an agent can write, use only the *_beneath functions.
 */
#pragma once

#include <fcntl.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

/* Open `path` below `dir_fd` through no symbolic link, without blocking on a FIFO. */
int fs_open_beneath(int dir_fd, const char *path, int flags, struct error *err);
int fs_open_dir(int dir_fd, const char *path, struct error *err);

/* Append a whole file to `out`. More than `limit` bytes is an error. err->errnum tells ENOENT. */
int fs_read(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err);
/* As fs_read, for a regular file reached through no symbolic link. */
int fs_read_beneath(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err);
int fs_read_fd(int fd, size_t limit, struct buf *out, struct error *err);

/* What a symbolic link points to, or NULL with errno set. The caller frees. */
char *fs_read_link(int dir_fd, const char *path);
/* Write all of `bytes`, or return -1 with errno set. */
int fs_write_fd(int fd, const void *bytes, size_t len);
/* Make a file that must not exist yet. */
int fs_create(int dir_fd, const char *path, const void *bytes, size_t len, mode_t mode,
	      struct error *err);
/* Replace a file atomically. A power cut leaves the old or the new, until fs_sync_dir. */
int fs_replace(int dir_fd, const char *path, const void *bytes, size_t len, mode_t mode,
	       struct error *err);
/* The same for a NUL-separated list of the owner's, and back. A missing file is an empty list. */
int fs_save_list(int dir_fd, const char *path, const struct strv *list, struct error *err);
int fs_load_list(int dir_fd, const char *path, struct strv *list, struct error *err);
/* Copy a regular file with its mode, times and holes, by reflink if possible. `to` must be new. */
int fs_copy(int from_dir, const char *from, int to_dir, const char *to, struct error *err);
/* The same for the bytes and holes alone, into an empty file. Returns -1 with errno set. */
int fs_copy_fd(int from, int to);
/* Whether two regular files that were just opened have the same content. */
bool fs_same_bytes(int a, int b);

/* Make a folder and its missing parents. */
int fs_mkdirs(int dir_fd, const char *path, mode_t mode, struct error *err);
/* The same through no symbolic link. Returns the folder, open. */
int fs_mkdirs_beneath(int dir_fd, const char *path, mode_t mode, struct error *err);
/* Rename, refusing to replace anything. */
int fs_rename(int from_dir, const char *from, int to_dir, const char *to, struct error *err);
/* Make a folder's entries durable. */
int fs_sync_dir(int dir_fd, const char *path, struct error *err);
/* As fs_exists and fs_is_dir, for `name` below the folder at `path`. */
bool fs_has(const char *path, const char *name);
bool fs_has_dir(const char *path, const char *name);
/* Add the names in an open folder, but for "." and "..". */
int fs_list(int dir_fd, struct strv *names, struct error *err);

/* True for a dangling link too. */
bool fs_exists(int dir_fd, const char *path);
bool fs_is_dir(int dir_fd, const char *path);

/*
 * What a session's runs have printed: two files in its folder, of which the older makes room.
 * Beside each is a file of marks, which say where a run began and what size its terminal had.
 */
#pragma once

#include <sys/ioctl.h>
#include <sys/types.h>

#include "sessions/store/session.h"

enum { LOG_FILE_BYTES = 4 * 1024 * 1024 };

struct log_mark {
	bool starts_run;
	struct winsize terminal; /* zeroed for a run on pipes */
};

struct log {
	int folder;
	int file;
	size_t size;
	struct log_mark mark;
	bool owes_mark; /* before the next output */
};

#define LOG_CLOSED ((struct log){ .folder = -1, .file = -1 })

/* A log that cannot be written, as on a full disk, loses output and never holds up the run. */
void log_open(struct log *log, const struct session *session);
void log_add(struct log *log, const char *bytes, size_t len);
/* For other programs to write to. Returns -1 with errno set. */
int log_open_for_appending(const struct session *session);
void log_resize(struct log *log, struct winsize size);
void log_free(struct log *log);

struct log_reader {
	int folder;
	int file;              /* being read, or -1 before the first */
	int next;              /* the one after it, once that is known */
	int marks, next_marks; /* of those two, or -1 */
	off_t marks_read;
	struct log_mark mark; /* for the bytes last read; the caller resets `starts_run` */
};

#define LOG_READER_CLOSED ((struct log_reader){ -1, -1, -1, -1, -1, 0, { 0 } })

int log_reader_open(struct log_reader *reader, const struct session *session, struct error *err);
/* The next bytes, following rotation. 0 means no more for now. */
ssize_t log_read(struct log_reader *reader, char *bytes, size_t len, struct error *err);
/* Add the last `len` bytes at most. */
void log_tail(const struct session *session, size_t len, struct buf *tail);
void log_reader_free(struct log_reader *reader);

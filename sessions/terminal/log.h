/* What a session's runs have printed: two files in its folder, of which the older makes room. */
#pragma once

#include <sys/types.h>

#include "sessions/store/session.h"

enum { LOG_FILE_BYTES = 4 * 1024 * 1024 };

struct log {
	int folder;
	int file;
	size_t size;
};

#define LOG_CLOSED ((struct log){ .folder = -1, .file = -1 })

/* A log that cannot be written, as on a full disk, loses output and never holds up the run. */
void log_open(struct log *log, const struct session *session);
void log_add(struct log *log, const char *bytes, size_t len);
void log_free(struct log *log);

struct log_reader {
	int folder;
	int file; /* being read, or -1 before the first */
	int next; /* the one after it, once that is known */
};

int log_reader_open(struct log_reader *reader, const struct session *session, struct error *err);
/* The next bytes, following rotation. 0 means no more for now. */
ssize_t log_read(struct log_reader *reader, char *bytes, size_t len, struct error *err);
void log_reader_free(struct log_reader *reader);

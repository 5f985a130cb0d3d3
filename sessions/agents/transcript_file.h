/* One conversation's transcript in a state folder, which may be one that an agent can write. */
#pragma once

#include "sessions/agents/transcript.h"

enum {
	TRANSCRIPT_LIMIT = 512 * 1024 * 1024
};

struct transcript_file {
	char *path; /* NULL if there is none */
	struct buf content;
};

/* The state folder of the user's own agent, which need not exist. The caller frees *state. */
int transcript_host_state(const struct transcript_format *format, char **state, struct error *err);

/*
 * Find and read it below the state folder `state`, in which the user may have linked a folder of
 * transcripts to another place. Finding none is no error; finding two is.
 */
int transcript_read_host(const struct transcript_format *format, const char *id, const char *state,
			 struct transcript_file *file, struct error *err);
/* The same in a session's home, through no link at all. */
int transcript_read_home(const struct transcript_format *format, const char *id, const char *home,
			 struct transcript_file *file, struct error *err);

/* Write a transcript that does not exist yet, and its folders. Only for a trusted `path`. */
int transcript_create(const char *path, const struct buf *content, struct error *err);
/* The same at `path` below the state folder in a session's home, through no link. */
int transcript_create_in_home(const struct transcript_format *format, const char *home,
			      const char *path, const struct buf *content, struct error *err);
/* Append to `file`, unless it has grown since it was read. */
int transcript_extend(const struct transcript_file *file, const struct buf *rest,
		      struct error *err);

void transcript_file_free(struct transcript_file *file);

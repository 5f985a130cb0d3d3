/* Agents' transcripts, which `handoff` moves: their names, their files and who has them open. */
#pragma once

#include <time.h>

#include "base/buf.h"
#include "base/error.h"

enum transcript_layout {
	TRANSCRIPT_BY_DATE,   /* sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl */
	TRANSCRIPT_BY_FOLDER, /* projects/FOLDER/ID.jsonl */
};

struct transcript_format {
	const char *agent;
	const char *variable; /* names the state folder */
	const char *state;    /* where that is otherwise, below the home */
	enum transcript_layout layout;
	const char *const *folders; /* those of the state folder that hold transcripts */
	const char *pid_folder;     /* where each process says what it has open, or NULL */
	bool names_provider;        /* see provider_exchange */
};

/* NULL, with the error set, for any other agent. */
const struct transcript_format *transcript_format_of(const char *agent, struct error *err);

/* A UUID in lower case, which is safe in a path and on a command line. */
bool transcript_id_is_valid(const char *id);
/* Split AGENT:ID. The caller frees *id. */
int transcript_parse_spec(const char *spec, const struct transcript_format **format, char **id,
			  struct error *err);

/* Whether a file of this name is that conversation's, compressed or not. */
bool transcript_is_named(const struct transcript_format *format, const char *name, const char *id);
/* Where a new transcript goes, below the state folder, for work in `folder`. The caller frees. */
char *transcript_path(const struct transcript_format *format, const char *id, const char *folder,
		      time_t when);
/* Fails if the agent would not take `content` for the conversation `id`. */
int transcript_check(const struct transcript_format *format, const char *id,
		     const struct buf *content, struct error *err);

/* Transcripts only grow, so one that starts with the whole of another holds all its turns. */
bool transcript_contains(const struct buf *longer, const struct buf *shorter);

/* The shell command that resumes it in `folder`, with no sandbox of ours. The caller frees. */
char *transcript_resume_command(const struct transcript_format *format, const char *id,
				const char *folder);

/*
 * Codex resumes a conversation only with the model provider that its transcript names, and the two
 * sides have different ones: the broker inside, the user's own outside. So the name is exchanged
 * on each move. No system calls.
 */

#define PROVIDER_DEFAULT "openai"
#define PROVIDER_BROKER "sessions" /* as api.args of codex.json defines it */

/* The provider that a transcript began with, or that a config.toml selects. The caller frees. */
char *provider_of_transcript(const struct buf *content);
char *provider_of_config(const char *toml);

/* Append `content` to `out`, with `provider` wherever a record names one. */
void provider_exchange(const struct buf *content, const char *provider, struct buf *out);

/* One conversation's transcript in a state folder, which may be one that an agent can write. */

enum { TRANSCRIPT_LIMIT = 512 * 1024 * 1024 };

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

/* Which program on the host has a conversation open. */

/*
 * ERROR_REFUSED, naming the program and its pid, if one holds the file at `path` (which may be
 * NULL) or has registered the conversation in the state folder `state`.
 */
int transcript_require_closed(const struct transcript_format *format, const char *id,
			      const char *state, const char *path, struct error *err);

/* How the agents whose conversations can be moved name their transcripts. No system calls. */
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
	bool names_provider;        /* see transcript_provider.h */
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

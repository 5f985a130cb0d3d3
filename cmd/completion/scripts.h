/* The files in completions/, which the build embeds. */
#pragma once

#define COMPLETION_SHELLS ARGV("bash", "zsh", "fish")

struct completion_script {
	const char *name; /* of its file */
	const char *text;
};

/* Ends with an entry that has no name. */
extern const struct completion_script completion_scripts[];

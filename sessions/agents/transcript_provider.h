/*
 * Codex resumes a conversation only with the model provider that its transcript names, and the two
 * sides have different ones: the broker inside, the user's own outside. So the name is exchanged
 * on each move. No system calls.
 */
#pragma once

#include "base/buf.h"

#define PROVIDER_DEFAULT "openai"
#define PROVIDER_BROKER "sessions" /* as api.args of agents/codex.json defines it */

/* The provider that a transcript began with, or that a config.toml selects. The caller frees. */
char *provider_of_transcript(const struct buf *content);
char *provider_of_config(const char *toml);

/* Append `content` to `out`, with `provider` wherever a record names one. */
void provider_exchange(const struct buf *content, const char *provider, struct buf *out);

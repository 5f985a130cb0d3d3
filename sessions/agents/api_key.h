/* An agent's API key, which this process has in its environment and a sandbox never gets. */
#pragma once

#include "sessions/presets/preset.h"
#include "sessions/store/session.h"

#define AGENT_KEY_STAND_IN "added-outside-the-sandbox"
#define AGENT_API_URL "http://127.0.0.1:19081"

enum { AGENT_API_PORT = 19081 };

/* The preset of a session's agent. It stays zeroed if there is none. Needs no database. */
int agent_preset_of(const struct session *session, struct agent_preset *preset, struct error *err);

/* The first of api.keyFrom that is set, or NULL. Borrowed. */
const char *agent_key_variable(const struct agent_preset *preset);
/* What comes before the key in a request. Borrowed. */
const char *agent_key_header(const struct agent_preset *preset);
/* Where the key is sent, without a final slash. The caller frees. */
int agent_key_upstream(const struct agent_preset *preset, char **url, struct error *err);
/* If the host has a key: take it out of `env`, and put in the stand-in, the broker's URL and
 * api.pass. */
void agent_key_env(const struct agent_preset *preset, struct strv *env);

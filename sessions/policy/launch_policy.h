/*
 * What a session's agent adds to its policy. All of it gives rights, so an agent whose record or
 * preset cannot be read adds nothing, and the session stays within reach of `exec` and `rm`.
 */
#pragma once

#include "sessions/config/config.h"
#include "sessions/policy/access.h"
#include "sessions/presets/preset.h"

/* Fails, with the remedy, unless the preset's program is on PATH. */
int launch_check_installed(const struct agent_preset *preset, struct error *err);
/* Add the files that the agent's preset generates. */
void launch_grant(const struct access *access);

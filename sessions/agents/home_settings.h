/* A settings file on its way from the user to an agent. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

/* By its name: JSON, TOML or YAML. */
bool home_is_settings(const char *path);
/* Fill `out` with the model choice and the MCP servers. A missing file leaves it empty. */
int home_settings_read(const char *path, struct buf *out, struct strv *dropped, struct error *err);

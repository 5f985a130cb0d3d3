/* A settings file on its way from the user to an agent. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/json.h"
#include "base/strv.h"

/*
 * What of a user's settings file an agent gets. Nothing here makes a system call.
 *
 * Only `keys` are kept, which are given with dots. Below them, each variable and header of a server
 * is taken for a secret, unless it only names a variable; so is a field with a name like `apiKey`.
 * An entry with a secret in its URL or arguments goes whole. `dropped` gains the name of each.
 */

/* The caller owns the result, which is an object. */
cJSON *home_filter_json(const cJSON *settings, const struct strv *keys, struct strv *dropped);
/* Fails for text that is not TOML statements. Comments are not kept. */
int home_filter_toml(const char *text, const struct strv *keys, struct buf *out,
		     struct strv *dropped, struct error *err);

/* Add to the object `into` what it lacks of `from`, at any depth. */
void home_fill_json(cJSON *into, const cJSON *from);

/* By its name: JSON, TOML or YAML. */
bool home_is_settings(const char *path);
/*
 * Fill `out` with the model choice, the MCP servers and the permission rules. A missing file leaves
 * it empty. `unused` gains the name of every other setting.
 */
int home_settings_read(const char *path, struct buf *out, struct strv *dropped, struct strv *unused,
		       struct error *err);

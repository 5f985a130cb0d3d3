/* Tells secrets in an agent's settings by their names and shapes. Errs towards yes. */
#pragma once

#include <stdbool.h>

/* Whether a field holds a server's variables or headers. */
bool home_secret_table(const char *name);
/* Such as `apiKey`, `--token` or `DB_PASSWORD`. */
bool home_secret_name(const char *name);
/* Whether a value only names a variable: $NAME, ${NAME} or {env:NAME}, perhaps after "Bearer ". */
bool home_secret_is_reference(const char *value);
/* Whether JSON or TOML text holds a secret in a URL or among arguments. */
bool home_secret_in_text(const char *text);

/* Tells secrets by their names and shapes, and hides them in text. It errs towards yes. */
#pragma once

#include <stdbool.h>

/* Tells secrets in an agent's settings by their names and shapes. Errs towards yes. */

/* Whether a field holds a server's variables or headers. */
bool home_secret_table(const char *name);
/* Such as `apiKey`, `--token` or `DB_PASSWORD`. */
bool home_secret_name(const char *name);
/* Whether a value only names a variable: $NAME, ${NAME} or {env:NAME}, perhaps after "Bearer ". */
bool home_secret_is_reference(const char *value);
/* Whether JSON or TOML text holds a secret in a URL or among arguments. */
bool home_secret_in_text(const char *text);

/* What git said on the host, on its way into the sandbox. */

/*
 * A copy of `text` without the user info and query of any URL, what follows "password=" or
 * "Authorization:", and any long word that could be a token. The caller frees.
 */
char *redact_secrets(const char *text);

/* Tells secrets by their names and shapes, and hides them in text. It errs towards yes. */
#pragma once

#include <stdbool.h>

/* Whether a field holds a server's variables or headers. */
bool secret_is_table(const char *name);
/* Such as `apiKey`, `--token` or `DB_PASSWORD`. */
bool secret_is_name(const char *name);
/* Whether a value only names a variable: $NAME, ${NAME} or {env:NAME}, perhaps after "Bearer ". */
bool secret_is_reference(const char *value);
/* Whether JSON or TOML text holds a secret in a URL or among arguments. */
bool secret_in_text(const char *text);

/*
 * A copy of `text` without the user info and query of any URL, the value after a secret's name,
 * and any word that could be a token. The caller frees.
 */
char *secret_redact(const char *text);
/* The same for the user's own eyes: a bare word that may be a commit's name stays. */
char *secret_redact_for_user(const char *text);
/* Whether text holds a run of letters and digits that is too long to be a word or a name. */
bool secret_has_token(const char *text);

/* Whether a file's name is `.env` or `.env.*`; and whether it is one that holds only examples. */
bool secret_is_env_file(const char *name);
bool secret_is_env_template(const char *name);
/* Whether it is the first and not the second, which is what hideSecrets masks. */
bool secret_is_hidden_file(const char *name);

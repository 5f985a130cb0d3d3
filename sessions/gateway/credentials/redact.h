/* What git said on the host, on its way into the sandbox. */
#pragma once

/*
 * A copy of `text` without the user info and query of any URL, what follows "password=" or
 * "Authorization:", and any long word that could be a token. The caller frees.
 */
char *redact_secrets(const char *text);

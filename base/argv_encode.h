/*
 * Arguments in a form that no login shell touches: letters, digits and "-./" stay, any other byte
 * becomes "_" and two hex digits, and a comma ends each argument. Spaces cut the whole into pieces
 * that are short enough for csh, and mean nothing.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

char *argv_encode(const char *const *words); /* the caller frees */
/* `pieces` are what a shell has split that into. */
int argv_decode(const char *const *pieces, struct strv *words, struct error *err);

/* What one read from the user's terminal holds. A terminal sends each key in one piece. */
#pragma once

#include "base/mem.h"

/* Where Ctrl-\ starts: plain, or as the kitty protocol or modifyOtherKeys sends it. Else `len`. */
size_t keys_find_detach(const char *bytes, size_t len);
/* False if it is only the terminal's own replies and its reports of focus, size and mouse. */
bool keys_are_typed(const char *bytes, size_t len);

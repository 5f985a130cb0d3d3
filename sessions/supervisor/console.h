/* The terminal, or the output, of a session's run, as its supervisor holds it. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

struct console;

/* False for a headless or piped run, into which nothing can be typed. */
bool console_is_terminal(const struct console *console);
/* Whether the program has bracketed paste on. */
bool console_takes_paste(const struct console *console);
/* On clock_ms, or 0 for never. The output of a piped foreground run is not seen. */
int64_t console_last_output(const struct console *console);
/* The same, for a person's keys. The terminal's own replies and focus reports do not count. */
int64_t console_last_input(const struct console *console);

/* Never blocks: what the program does not read at once waits, in order. False if no terminal. */
bool console_type(struct console *console, const void *bytes, size_t len);
/* Whether some of what was typed still waits. */
bool console_is_typing(const struct console *console);

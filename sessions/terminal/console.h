/* The terminal, or the output, of a session's run, as its supervisor holds it. */
#pragma once

#include <poll.h>
#include <sys/ioctl.h>

#include "base/buf.h"
#include "sessions/store/session.h"

/* In the session's folder, a list: the lines on the terminal when the last run ended. */
#define CONSOLE_LAST_SCREEN "screen"

struct console;

/* False for a headless or piped run, into which nothing can be typed. */
bool console_is_terminal(const struct console *console);
/* Whether the program takes each key as it comes, and not whole lines. */
bool console_reads_keys(const struct console *console);
/* Add what the terminal shows, as screen_ask does. */
int console_screen(struct console *console, struct strv *lines, struct error *err);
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

/* The rest is for the server. */

enum { CONSOLE_POLL_FDS = 3 };

/* Takes over `source`: a terminal's master, a pipe, or -1 if the client has the output. */
struct console *console_new(const struct session *session, int source);
/* Takes over a pipe that the first viewer reads, to log it once that one has left. */
void console_inherit(struct console *console, int pipe);
bool console_can_attach(const struct console *console);

/* Replace the viewer. Returns its end of the line, or -1 with errno set. */
int console_attach(struct console *console);
/* Add a line of our own to the log. */
void console_log_note(struct console *console, const char *text);
void console_resize(struct console *console, struct winsize size);
/* Have a full-screen program draw itself anew. */
void console_redraw(struct console *console);

void console_wait(const struct console *console, struct pollfd fds[CONSOLE_POLL_FDS]);
int64_t console_deadline(const struct console *console);
void console_step(struct console *console, const struct pollfd fds[CONSOLE_POLL_FDS]);

/* Take in the last output. Returns a file with what the viewer has yet to get, or -1. */
int console_finish(struct console *console);
/* Accepts NULL. */
void console_destroy(struct console *console);

/* What a program's output amounts to on a terminal. The emulator is started only once it is needed.
 */
#pragma once

#include <sys/ioctl.h>

#include "base/proc.h"
#include "base/strv.h"
#include "sessions/terminal/emulator.h"

/* The caller sets `size` and `transcribes`, and zeroes the rest. */
struct screen {
	struct winsize size;
	bool transcribes; /* see EMULATOR_TRANSCRIBE */

	bool is_started;
	int socket;
	struct proc_child child;
	struct buf pending;
};

/* An emulator that fails is replaced by a blank one. */
void screen_feed(struct screen *screen, const char *bytes, size_t len);
void screen_resize(struct screen *screen, struct winsize size);
/* Add the lines that `question` asks for, without blank ones at the foot of EMULATOR_SHOW. They are
 * untrusted. */
int screen_ask(struct screen *screen, enum emulator_message question, struct strv *lines,
	       struct error *err);
void screen_free(struct screen *screen);

/* A line of EMULATOR_SHOW as printable text. The caller frees. */
char *screen_plain_line(const char *line);

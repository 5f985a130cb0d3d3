/* One line of progress on standard error, if that is a terminal. */
#pragma once

#include <stddef.h>

/* Replaces the line before it. `done` of `total` steps are finished; a total of 0 shows no count.
 */
void progress_show(const char *doing, const char *name, size_t done, size_t total);
/* Take the line away before anything else writes there. Those of output.h do so themselves. */
void progress_clear(void);

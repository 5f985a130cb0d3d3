/* One command on another machine, on our own standard streams. */
#pragma once

#include "sessions/ssh/ssh.h"

/*
 * Gives the command's status, also if that is 255; a failure of ssh is an error. Without
 * `with_input`, our standard input is left for whoever reads it next. The call needs no mark.
 */
int remote_run(const struct ssh_call *call, bool with_input, int *status, struct error *err);

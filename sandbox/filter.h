/* The seccomp filter: denies the system calls that reach past the namespaces. */
#pragma once

#include "base/error.h"

/* Binds this process and all that it starts, for good. */
int filter_install(struct error *err);

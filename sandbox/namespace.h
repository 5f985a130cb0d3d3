/* Entering fresh namespaces, and giving up the rights that come with them. */
#pragma once

#include "base/error.h"

/*
 * Move this single-threaded process into new user, mount, ipc, uts and network namespaces, with the
 * same ids and only loopback. Its next child is pid 1 of a new pid namespace.
 */
int namespace_enter(struct error *err);

/* Lose every capability for good, also across exec and for uid 0. */
int namespace_drop_privileges(struct error *err);

/* Add to the error of a step that the system refused what to do about it. Returns -1. */
int namespace_explain_refusal(struct error *err);

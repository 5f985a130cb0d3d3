/*
 * Makes a session feel like the user's own machine. Its private home stands at the real home's
 * path, so that a toolchain or a grant below ~ is where programs look for it. The main checkout's
 * path is a link to the tree, so that an absolute path in a hook or a build folder leads to the
 * session's copy. Neither shows anything of the real home or the real checkout.
 */
#pragma once

#include "sessions/policy/access.h"

/* Choose where the home is, and set policy->home. Call it once the user's path rules are in. */
void same_paths_place_home(const struct access *access);
/*
 * Call it once all rules are in. `shared` are the folders that installers write, which stay private
 * and writable, with a link for each entry of the user's.
 */
int same_paths_finish(const struct access *access, const struct strv *shared, struct error *err);
/* The part of that which links the checkout's path to the tree, where the rules allow it. */
void same_paths_link_checkout(const struct access *access);
/* Whether the checkout's path leads to the tree under this policy. */
bool same_paths_has_checkout(const struct sandbox_policy *policy, const struct workspace *space);

/*
 * Turns an archive (see archive.h) back into a session. The tree is rebuilt where it lies in the
 * archive, out of everyone's way, and moves into place only once it is whole.
 */
#pragma once

#include "worktree/view.h"

/* Add the session to the host's repository again, as link_create does. Sets space->link. */
int rebuild_link(struct workspace *space, struct error *err);
/* Then bring back its objects, refs, index and tracked files. */
int rebuild_content(const struct workspace *space, struct error *err);
/* Its three steps, for one git directory. `folder` is where that one's files are in the tree. */
int rebuild_refs(const struct workspace *space, const char *git_dir, struct error *err);
int rebuild_index(const struct view *view, struct error *err);
int rebuild_files(const struct view *view, const char *folder, struct error *err);

/* Undo rebuild_link, and free what is cheap to free. The archive can be rebuilt again. */
int rebuild_abandon(const struct workspace *space, struct error *err);

/* Move it all into place, and delete the empty archive. Can be repeated after an interruption. */
int rebuild_place(const struct workspace *space, struct error *err);

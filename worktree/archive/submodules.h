/*
 * The submodules' part of an archive (see archive.h). Their files are stripped and checked out with
 * the rest of the tree, and their git directories stay where they are, without objects and refs.
 *
 *   submodules/places     NUL-separated, for each in the tree: N, its path, and whether stripped
 *   submodules/N/         the refs and packs of its git directory; host/ has its host side's
 */
#pragma once

#include "worktree/inspect/tree_scan.h"

/* As archive_prepare, after that has copied the host side. With `plain`, no index needs keeping. */
int shelve_prepare(const struct confined_git *confined, const struct tree_scan *scan, bool plain,
		   struct error *err);
/* Undo shelve_prepare, unshelve_git_dirs and unshelve_files. Can be repeated. */
int shelve_drop(const struct workspace *session, struct error *err);

/* Do for each submodule what rebuild_commits does for the session. */
int unshelve_commits(const struct workspace *session, struct error *err);
/* Give each git directory its objects, refs and index again. */
int unshelve_git_dirs(const struct workspace *session, struct error *err);
/* Then, with a confined git of the tree in the archive, bring back the .git files and tracked
 * files. */
int unshelve_files(const struct confined_git *confined, struct error *err);

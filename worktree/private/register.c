#include "worktree/private/register.h"

#include <string.h>

#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/private/link.h"

bool register_is_enough(const struct git_settings *settings)
{
	VEC_EACH(setting, settings)
		if (str_in(setting->key, ARGV("core.sparsecheckout", "core.sharedrepository")) ||
		    (str_starts(setting->key, "extensions.") &&
		     !str_in(setting->key,
			     ARGV("extensions.objectformat", "extensions.partialclone"))))
			return false;
	return true;
}

static int put(const char *dir, const char *name, char *owned_text, struct error *err)
{
	auto_free char *path = path_join(dir, name);
	auto_free char *text = owned_text;

	return fs_create(AT_FDCWD, path, text, strlen(text), 0666, err);
}

/* Under the tree's name, with a number if that is taken. */
static int move_into_sight(struct workspace *space, const char *draft, struct error *err)
{
	auto_free char *worktrees = path_join(space->common_dir, "worktrees");
	auto_free char *usual = path_join(worktrees, path_basename(space->tree));
	auto_free char *link = str_dup(usual);

	for (unsigned number = 1; fs_exists(AT_FDCWD, link); number++)
		str_take(&link, str_format("%s%u", usual, number));
	if (fs_mkdirs(AT_FDCWD, worktrees, 0777, err) < 0 ||
	    fs_rename(AT_FDCWD, draft, AT_FDCWD, link, err) < 0)
		return -1;
	str_set(&space->link, link);
	return 0;
}

int register_worktree(struct workspace *space, struct error *err)
{
	auto_free char *draft = link_scratch_path(space);

	/* Whole before git can see it, since half of a worktree can break its gc. */
	if (fs_mkdirs(AT_FDCWD, draft, 0777, err) < 0 ||
	    put(draft, "locked", link_lock_reason(space), err) < 0 ||
	    put(draft, "gitdir", str_format("%s/.git\n", space->tree), err) < 0 ||
	    put(draft, "commondir", str_dup("../..\n"), err) < 0 ||
	    put(draft, "HEAD", str_format("ref: %s\n", space->branch), err) < 0 ||
	    flush_path(draft, err) < 0 || fs_mkdirs(AT_FDCWD, space->tree, 0777, err) < 0 ||
	    move_into_sight(space, draft, err) < 0)
		return -1;
	return put(space->tree, ".git", link_pointer_to(space->link), err);
}

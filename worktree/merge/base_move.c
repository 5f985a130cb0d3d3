#include "worktree/merge/base_move.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/checkpoint/file_edits.h"
#include "worktree/checkpoint/read_files.h"
#include "worktree/git/hash.h"
#include "worktree/git/listing.h"
#include "worktree/git/operation.h"
#include "worktree/git/refs_direct.h"
#include "worktree/private/link.h"

#define LOCK "index.lock"
#define LOCK_TEXT "sessions land\n"
#define NEXT_INDEX "index.sessions-land"

/* The checkout that has the branch. */
struct follower {
	struct base_move *move;
	char *path;
	int top, git_dir, source;
	struct git git; /* on the next index */
	bool has_lock;
	struct entries old, new;
	struct file_edits edits;
	struct buf sparse; /* paths that it leaves out */
};

#define FOLLOWER(of)                                                                               \
	{                                                                                          \
		.move = (of), .top = -1, .git_dir = -1, .source = -1                               \
	}

static void follower_free(struct follower *follower)
{
	if (follower->has_lock) {
		unlinkat(follower->git_dir, NEXT_INDEX, 0);
		unlinkat(follower->git_dir, NEXT_INDEX ".lock", 0);
		unlinkat(follower->git_dir, LOCK, 0);
	}
	free(follower->path);
	fd_close(&follower->top);
	fd_close(&follower->git_dir);
	fd_close(&follower->source);
	git_free(&follower->git);
	file_edits_free(&follower->edits);
	entries_free(&follower->old);
	entries_free(&follower->new);
	buf_free(&follower->sparse);
}

static int busy(struct base_move *move, char *owned)
{
	move->outcome = BASE_BUSY;
	str_take(&move->obstacle, owned);
	return 0;
}

static bool is_our_lock(int git_dir)
{
	auto_buf text = { 0 };

	return fs_read(git_dir, LOCK, sizeof(LOCK_TEXT), &text, NULL) == 0 &&
	       str_eq(text.data, LOCK_TEXT);
}

/* By a link, so that the lock is never there without the text that shows it to be ours. */
static bool take_lock(int git_dir)
{
	if (is_our_lock(git_dir))
		return true;
	unlinkat(git_dir, NEXT_INDEX, 0);
	bool taken =
		fs_create(git_dir, NEXT_INDEX, LOCK_TEXT, strlen(LOCK_TEXT), 0666, NULL) == 0 &&
		linkat(git_dir, NEXT_INDEX, git_dir, LOCK, 0) == 0;
	unlinkat(git_dir, NEXT_INDEX, 0);
	return taken;
}

/* Leaves follower->path NULL if no checkout has the branch. */
static int find_and_lock(struct follower *follower, struct error *err)
{
	struct base_move *move = follower->move;
	const struct workspace *space = &move->tree->space;
	AUTO(git) host = git_on_host(space->common_dir);
	AUTO(git_head) head = { 0 };

	if (link_checked_out_at(&host, move->branch, &follower->path, err) < 0)
		return -1;
	if (str_eq(follower->path, space->common_dir) && str_eq(space->checkout, space->common_dir))
		str_take(&follower->path, NULL);
	if (!follower->path)
		return 0;
	if (path_within(follower->path, move->store) || !fs_is_dir(AT_FDCWD, follower->path))
		return busy(
			move,
			str_format("it is checked out at '%s', which is a session's or is missing",
				   follower->path));
	auto_free char *linked = link_git_dir_of(follower->path);
	const char *git_dir = str_or(linked, space->common_dir);
	auto_free char *next = path_join(git_dir, NEXT_INDEX);
	follower->top = fs_open_dir(AT_FDCWD, follower->path, err);
	follower->git_dir = follower->top < 0 ? -1 : fs_open_dir(AT_FDCWD, git_dir, err);
	follower->source = follower->git_dir < 0 ? -1 : fs_open_dir(AT_FDCWD, space->tree, err);
	if (follower->source < 0)
		return -1;
	follower->git = git_on_host_side(space->common_dir, git_dir);
	strv_set_env(&follower->git.env, "GIT_INDEX_FILE", next);
	follower->has_lock = take_lock(follower->git_dir);
	if (!follower->has_lock)
		return busy(move, str_format("another git is at work in '%s': its index is locked",
					     follower->path));
	if (refs_direct_head(&follower->git, git_dir, &head, err) < 0)
		return -1;
	if (operation_in_progress(git_dir))
		busy(move, str_format("%s is in progress in '%s'", operation_in_progress(git_dir),
				      follower->path));
	else if (!str_eq(head.ref, move->branch))
		move->outcome = BASE_OVERTAKEN;
	return 0;
}

static int list_commit(const struct git *git, const struct oid *commit, struct entries *list,
		       struct error *err)
{
	AUTO(index) index = { 0 };

	if (listing_of_tree(git, commit->hex, &index, err) < 0)
		return -1;
	VEC_EACH(entry, &index)
		entries_add(list, entry->path, entry->mode, entry->hash, index.hash_bytes);
	entries_sort(list);
	return 0;
}

/* Whether the file is what a checkout of `commit` writes. If so, the entry gets its status. */
static bool is_checked_out(const struct follower *follower, const struct oid *commit,
			   struct entry *entry)
{
	auto_free char *name = str_format("%s:%s", commit->hex, entry->path);
	auto_buf content = { 0 };
	auto_buf smudged = { 0 };
	struct statx stat;

	if (statx(follower->top, entry->path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &stat) < 0 ||
	    S_ISLNK(stat.stx_mode) != (entry->mode == MODE_LINK) ||
	    read_file_or_link(follower->top, entry->path, PROC_DEFAULT_OUTPUT_LIMIT, &content,
			      NULL) < 0)
		return false;
	if (!hash_text_is_blob(buf_str(&content), content.len, entry->hash,
			       strlen(commit->hex) / 2) &&
	    (git_run(&follower->move->tree->confined.git, NULL,
		     .args = ARGV("cat-file", "--filters", name), .out = &smudged) < 0 ||
	     smudged.len != content.len ||
	     memcmp(buf_str(&smudged), content.data, content.len) != 0))
		return false;
	entry->stat = index_stat_of(&stat);
	return true;
}

/* `is_late` is for after a crash, when some files have been written already. */
static int plan_edits(struct follower *follower, bool is_late, struct strv *blocked,
		      struct error *err)
{
	struct base_move *move = follower->move;
	AUTO(file_edits) all = { 0 };

	if (hash_load(err) < 0 ||
	    list_commit(&follower->git, &move->from, &follower->old, err) < 0 ||
	    list_commit(&follower->git, &move->to, &follower->new, err) < 0)
		return -1;
	file_edits_between(&follower->old, &follower->new, &all);
	VEC_EACH(edit, &all) {
		const char *path = file_edit_path(edit);
		bool is_there = fs_exists(follower->top, path) && !fs_is_dir(follower->top, path);

		if (edit->to && !is_there && !fs_exists(follower->source, path))
			buf_add_record(&follower->sparse, path);
		else if (is_late && edit->to &&
			 is_checked_out(follower, &move->to, (struct entry *)edit->to))
			continue;
		else if ((edit->from &&
			  !is_checked_out(follower, &move->from, (struct entry *)edit->from) &&
			  (is_there || (edit->to && !is_late))) ||
			 (edit->to && !fs_exists(follower->source, path)))
			strv_add(blocked, path);
		else
			*VEC_PUSH(&follower->edits) = *edit;
	}
	VEC_EACH(entry, &follower->new)
		if (entry->mode == MODE_GITLINK &&
		    !entry_same(entry, entries_find(&follower->old, entry->path)))
			strv_add_unique(&move->submodules, entry->path);
	if (!is_late)
		file_edits_check(follower->top, &follower->edits, blocked);
	return 0;
}

/* A two-way merge, which keeps what the user has staged and refuses to overwrite any of it. */
static int prepare_index(const struct follower *follower, struct error *err)
{
	const struct base_move *move = follower->move;

	unlinkat(follower->git_dir, NEXT_INDEX, 0);
	unlinkat(follower->git_dir, NEXT_INDEX ".lock", 0);
	if (fs_copy(follower->git_dir, "index", follower->git_dir, NEXT_INDEX, err) < 0 ||
	    git_run(&follower->git, err,
		    .args = ARGV("read-tree", "-m", "-i", move->from.hex, move->to.hex)) < 0)
		return -1;
	return follower->sparse.len
		       ? git_run(&follower->git, err,
				 .args = ARGV("update-index", "--skip-worktree", "-z", "--stdin"),
				 .input = &follower->sparse)
		       : 0;
}

static char *describe_blocked(const struct follower *follower, const struct strv *blocked)
{
	auto_free char *more =
		blocked->len > 1 ? str_format(" and %zu more", blocked->len - 1) : NULL;

	return str_format("'%s'%s in '%s' would be overwritten", *blocked->items, str_or(more, ""),
			  follower->path);
}

static int prepare(struct follower *follower, struct error *err)
{
	struct base_move *move = follower->move;
	auto_error staged = { 0 };
	auto_strv blocked = { 0 };

	move->outcome = BASE_MOVED;
	if (find_and_lock(follower, err) < 0)
		return -1;
	AUTO(git) host = git_on_host(move->tree->space.common_dir);
	struct oid now;
	if (refs_direct_branch(&host, move->branch, &now, err) < 0)
		return -1;
	if (!oid_eq(&now, &move->from))
		move->outcome = BASE_OVERTAKEN;
	if (move->outcome != BASE_MOVED || !follower->path)
		return 0;
	if (plan_edits(follower, false, &blocked, err) < 0)
		return -1;
	if (blocked.len)
		return busy(move, describe_blocked(follower, &blocked));
	if (prepare_index(follower, &staged) < 0)
		return busy(move, str_format("what is staged in '%s' is in the way (%s)",
					     follower->path, staged.message));
	return 0;
}

static int follow(struct follower *follower, struct strv *blocked, struct error *err)
{
	if (file_edits_apply(follower->top, &follower->edits,
			     &(struct edit_source){ .tree = follower->source }, blocked, err) < 0)
		return -1;
	if (blocked->len)
		str_take(&follower->move->obstacle,
			 str_format(
				 "'%s' in '%s' has been edited meanwhile, so it lacks what landed",
				 *blocked->items, follower->path));
	return renameat(follower->git_dir, NEXT_INDEX, follower->git_dir, "index") < 0
		       ? err_sys(err, "cannot replace the index")
		       : 0;
}

int base_move_check(struct base_move *move, struct error *err)
{
	AUTO(follower) follower = FOLLOWER(move);

	return prepare(&follower, err);
}

int base_move_run(struct base_move *move, struct error *err)
{
	AUTO(follower) follower = FOLLOWER(move);
	AUTO(git) host = git_on_host(move->tree->space.common_dir);
	auto_error lost = { 0 };
	auto_strv sources = { 0 };
	auto_strv blocked = { 0 };
	struct oid now;

	if (prepare(&follower, err) < 0)
		return -1;
	if (move->outcome != BASE_MOVED)
		return 0;
	VEC_EACH(edit, &follower.edits)
		if (edit->to)
			strv_add(&sources, edit->to->path);
	if (flush_files(move->tree->space.tree, &sources, err) < 0)
		return -1;
	if (refs_swap(follower.path ? &follower.git : &host, move->branch, &move->from, &move->to,
		      "sessions: land", &lost) == 0)
		return follower.path ? follow(&follower, &blocked, err) : 0;
	if (refs_direct_branch(&host, move->branch, &now, NULL) < 0 || oid_eq(&now, &move->from))
		return err_set(err, "%s", lost.message);
	move->outcome = BASE_OVERTAKEN;
	return 0;
}

int base_move_finish(struct base_move *move, struct error *err)
{
	AUTO(follower) follower = FOLLOWER(move);
	AUTO(git) host = git_on_host(move->tree->space.common_dir);
	auto_strv blocked = { 0 };
	struct oid now;

	if (git_await_writers(host.common_dir, err) < 0 || find_and_lock(&follower, err) < 0 ||
	    refs_direct_branch(&host, move->branch, &now, err) < 0)
		return -1;
	if (!follower.path || move->outcome == BASE_OVERTAKEN || !oid_eq(&now, &move->to)) {
		str_take(&move->obstacle, NULL);
		return 0;
	}
	if (move->outcome == BASE_BUSY)
		return err_set(err, "%s", move->obstacle);
	return plan_edits(&follower, true, &blocked, err) < 0 || prepare_index(&follower, err) < 0
		       ? -1
		       : follow(&follower, &blocked, err);
}

void base_move_free(struct base_move *move)
{
	str_take(&move->obstacle, NULL);
	strv_free(&move->submodules);
}

#include "worktree/archive/submodules.h"

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/archive/archive.h"
#include "worktree/archive/rebuild.h"
#include "worktree/checkout/written.h"
#include "worktree/private/copied_refs.h"
#include "worktree/private/seed.h"

#define PLACES SUBMODULES "/places"
#define STRIPPED "stripped"
#define WHOLE "whole"

enum { PLACES_LIMIT = 64 * 1024 * 1024 };

/* A side that was already deleted has nothing in the archive, and its remains are left alone. */
static bool is_shelved(const struct workspace *side)
{
	return fs_has(side->archive, ARCHIVE_REFS);
}

/* Where a side's git directory is while the session is removed. The caller frees. */
static char *shelved_git_dir(const struct workspace *side)
{
	const struct workspace *session = side->session;

	if (!submodule_side_is_hosted(side))
		return str_dup(side->private_git_dir);
	return str_format("%s/" ARCHIVE_HOST_GIT "%s", session->archive,
			  str_after(side->private_git_dir, session->link));
}

static int drop_side(const struct workspace *side, const char *git_dir, struct error *err)
{
	if (!fs_has(side->archive, ARCHIVE_PACK) && erase_below(git_dir, ARGV("index"), err) < 0)
		return -1;
	return seed_drop_objects_and_refs(git_dir, err);
}

static int prepare_side(const struct workspace *side, bool plain, struct error *err)
{
	AUTO(snapshot) snapshot = { 0 };
	AUTO(confined_git) confined = { 0 };

	if (fs_mkdirs(AT_FDCWD, side->archive, 0700, err) < 0 ||
	    confined_git_open_bare(&confined, side, err) < 0 ||
	    snapshot_take(&confined, &snapshot, err) < 0 ||
	    archive_save_git_dir(&confined, &snapshot, NULL,
				 plain && oid_is_set(&snapshot.head.oid), err) < 0 ||
	    fs_sync_dir(AT_FDCWD, side->archive, err) < 0)
		return -1;
	if (!submodule_side_is_hosted(side))
		return 0;
	auto_free char *copy = shelved_git_dir(side);
	return drop_side(side, copy, err);
}

static void add_place(struct buf *places, size_t number, const char *path, const char *state)
{
	buf_format(places, "%zu", number);
	buf_add_char(places, '\0');
	buf_add_record(places, path);
	buf_add_record(places, state);
}

static int save_places(const struct confined_git *confined, const struct tree_scan *scan,
		       struct error *err)
{
	auto_free char *folder = path_join(confined->space->archive, SUBMODULES);
	auto_free char *file = path_join(confined->space->archive, PLACES);
	auto_close int tree = fs_open_dir(AT_FDCWD, confined->place.tree, err);
	auto_buf places = { 0 };

	if (tree < 0 || fs_mkdirs(AT_FDCWD, folder, 0700, err) < 0)
		return -1;
	VEC_EACH(part, &scan->parts)
		add_place(&places, part->submodule->number, part->path, STRIPPED);
	VEC_EACH(path, &scan->repositories) {
		const struct submodule *submodule = submodules_at(&scan->submodules, tree, *path);

		if (submodule)
			add_place(&places, submodule->number, *path, WHOLE);
	}
	return fs_replace(AT_FDCWD, file, places.data, places.len, 0600, err);
}

int shelve_prepare(const struct confined_git *confined, const struct tree_scan *scan, bool plain,
		   struct error *err)
{
	VEC_EACH(submodule, &scan->submodules) {
		bool examined = tree_scan_part_of(scan, submodule);

		if (submodule_require_copy(submodule, err) < 0)
			return -1;
		SIDE_EACH(side, submodule)
			if (submodule_side_exists(side) &&
			    prepare_side(side, plain && examined, err) < 0)
				return err_wrap(err, "in the submodule '%s'", submodule->path);
	}
	return scan->submodules.len ? save_places(confined, scan, err) : 0;
}

int shelve_drop(const struct workspace *session, struct error *err)
{
	AUTO(submodules) list = { 0 };

	if (submodules_load(session, &list, err) < 0)
		return -1;
	VEC_EACH(submodule, &list)
		SIDE_EACH(side, submodule) {
			if (!is_shelved(side))
				continue;
			copied_refs_forget(side);
			erase_below(side->dir, ARGV(WRITTEN), NULL);
			if (!submodule_side_is_hosted(side) &&
			    drop_side(side, side->private_git_dir, err) < 0)
				return -1;
		}
	return 0;
}

int unshelve_commits(const struct workspace *session, struct error *err)
{
	AUTO(submodules) list = { 0 };

	if (submodules_load(session, &list, err) < 0)
		return -1;
	VEC_EACH(submodule, &list) {
		if (submodule_require_copy(submodule, err) < 0)
			return -1;
		SIDE_EACH(side, submodule) {
			auto_free char *git_dir = shelved_git_dir(side);

			if (is_shelved(side) &&
			    rebuild_commits_of(side, ARGV(git_dir), &(struct commits_found){ 0 },
					       err) < 0)
				return err_wrap(err, "in the submodule '%s'", submodule->path);
		}
	}
	return 0;
}

int unshelve_git_dirs(const struct workspace *session, struct error *err)
{
	AUTO(submodules) list = { 0 };

	if (submodules_load(session, &list, err) < 0)
		return -1;
	VEC_EACH(submodule, &list) {
		SIDE_EACH(side, submodule) {
			AUTO(confined_git) confined = { 0 };

			if (is_shelved(side) &&
			    (rebuild_refs(side, side->private_git_dir, err) < 0 ||
			     confined_git_open_bare(&confined, side, err) < 0 ||
			     rebuild_index(&confined, submodule->path, err) < 0))
				return err_wrap(err, "in the submodule '%s'", submodule->path);
		}
	}
	return 0;
}

struct place {
	const struct submodule *submodule;
	const char *path;
	bool stripped;
};

static bool next_place(const struct submodules *list, const struct buf *places, size_t *offset,
		       struct place *place)
{
	const char *text = buf_next_record(places, offset);
	int64_t number = 0;

	place->path = buf_next_record(places, offset);
	place->stripped = str_eq(buf_next_record(places, offset), STRIPPED);
	if (!place->path || !str_to_int(text, &number) || number < 1 || (size_t)number > list->len)
		return false;
	place->submodule = &list->items[number - 1];
	return true;
}

static int check_out(const struct confined_git *confined, int tree, const struct place *place,
		     struct error *err)
{
	AUTO(confined_git) inner = { 0 };

	confined_git_submodule(confined, place->submodule->sides, place->path, &inner);
	if (rebuild_files(&inner, tree, place->path, &(int64_t){ 0 }, err) < 0)
		return err_wrap(err, "in the submodule '%s'", place->path);
	return 0;
}

int unshelve_files(const struct confined_git *confined, struct error *err)
{
	auto_free char *file = path_join(confined->space->archive, PLACES);
	AUTO(submodules) list = { 0 };
	auto_buf places = { 0 };
	struct place place;

	if (submodules_load(confined->space, &list, err) < 0)
		return -1;
	if (!list.len)
		return 0;
	auto_close int tree = fs_open_dir(AT_FDCWD, confined->place.tree, err);
	if (tree < 0 || fs_read(AT_FDCWD, file, PLACES_LIMIT, &places, err) < 0)
		return -1;
	/* The worktree may have another name in the host's repository now. */
	for (size_t offset = 0; next_place(&list, &places, &offset, &place);)
		if (submodules_at(&list, tree, place.path) != place.submodule &&
		    submodule_point(place.submodule, tree, place.path, err) < 0)
			return -1;
	for (size_t offset = 0; next_place(&list, &places, &offset, &place);)
		if (place.stripped && check_out(confined, tree, &place, err) < 0)
			return -1;
	return 0;
}

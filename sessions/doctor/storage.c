/* What a session needs of the store: its old place, and the objects that it borrows. */
#include "base/fs.h"
#include "base/path.h"
#include "sessions/doctor/check.h"
#include "worktree/pool.h"
#include "worktree/submodule/submodule.h"

int check_store_moved(struct checkup *checkup, struct error *err)
{
	const struct session_row *row = &checkup->session->row;
	auto_error moved = { 0 };

	(void)err;
	if (!row->adopted && store_check_unmoved(checkup->store, row->id, row->tree, &moved) < 0)
		checkup_found(checkup, "%s", moved.message);
	return 0;
}

static int refill(struct checkup *checkup, const struct workspace *space, struct error *err)
{
	auto_free char *objects = path_join(space->pool, "objects");

	if (fs_is_dir(AT_FDCWD, objects))
		return 0;
	checkup_found(checkup, "its object pool '%s' is gone", space->pool);
	if (!checkup_may_repair(checkup, "Fill it again with the objects that the repository has."))
		return 0;
	return pool_top_up(space->pool, space->common_dir, err);
}

int check_pools(struct checkup *checkup, struct error *err)
{
	const struct workspace *space = &checkup->session->space;
	AUTO(submodules) submodules = { 0 };

	if (refill(checkup, space, err) < 0 || submodules_load(space, &submodules, err) < 0)
		return -1;
	VEC_EACH(submodule, &submodules)
		if (submodule_side_exists(submodule->sides) &&
		    submodule_require_copy(submodule, NULL) == 0 &&
		    refill(checkup, submodule->sides, err) < 0)
			return -1;
	return 0;
}

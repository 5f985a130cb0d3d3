/* What the store needs: room on its disk, and the objects that its sessions borrow. */
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/doctor/check.h"
#include "sessions/store/disk.h"
#include "worktree/private/pool.h"
#include "worktree/private/submodule.h"

int check_disk(struct checkup *checkup, UNUSED struct error *err)
{
	auto_strv lines = { 0 };

	if (!checkup->store->reserve.borrowed)
		return 0;
	disk_advise(checkup->store->root, &lines);
	auto_free char *detail = strv_join(&lines, "\n  ");
	finding_advise(
		checkup_found(checkup, "the disk that holds '%s' is full", checkup->store->root),
		detail, NULL);
	return 0;
}

int check_leftovers(struct checkup *checkup, struct error *err)
{
	auto_free char *folder = path_join(checkup->store->root, STORE_LEFTOVERS);
	auto_close int dir = fs_open_dir(AT_FDCWD, folder, NULL);
	auto_strv names = { 0 };

	if (dir >= 0 && fs_list(dir, &names, err) < 0)
		return -1;
	VEC_EACH(name, &names) {
		auto_free char *path = path_join(folder, *name);
		auto_free char *word = text_shell_word(path);

		finding_advise(
			checkup_found(checkup, "'%s' was set aside rather than deleted", path),
			"It is another user's files, or a repository from the package cache. "
			"Take what you need, and delete it.",
			str_format("sudo rm -rf %s", word));
	}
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

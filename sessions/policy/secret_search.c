#include "sessions/policy/secret_search.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"
#include "sessions/policy/search.h"
#include "worktree/files/searched.h"

struct finder {
	struct scanner scanner;
	const struct access *access;
	int tree;
	struct strv known; /* sorted: the folders that are looked after without being entered */
	struct searched found;
};

static void finder_free(struct finder *finder)
{
	strv_free(&finder->scanner.unreadable);
	strv_free(&finder->known);
	searched_free(&finder->found);
}

static const char *in_tree(const struct finder *finder, const char *path)
{
	const char *rest = str_after(path, finder->access->session->space.tree);

	return rest + (*rest == '/');
}

static bool find_entry(struct scanner *self, const struct scan_entry *entry)
{
	struct finder *finder = CONTAINER_OF(self, struct finder, scanner);
	const char *path = in_tree(finder, entry->path);

	if (entry->type == DT_REG && secret_is_hidden_file(entry->name))
		strv_add(&finder->found.secrets, path);
	if (entry->type != DT_DIR || !searched_enters(entry->name) ||
	    str_eq(entry->path, finder->access->store->root) || strv_search(&finder->known, path))
		return false;
	searched_add(&finder->found, finder->tree, path);
	return true;
}

static bool read_folder(struct finder *finder, const char *folder)
{
	const char *tree = finder->access->session->space.tree;
	auto_free char *path = *folder ? path_join(tree, folder) : str_dup(tree);

	searched_add(&finder->found, finder->tree, folder);
	return scan(path, &finder->scanner);
}

/* False if the whole tree has to be read instead. */
static bool read_changed(struct finder *finder, const struct searched *before)
{
	auto_strv changed = { 0 };

	VEC_EACH(folder, before) {
		strv_add(&finder->known, folder->path);
		if (folder->has_changed)
			strv_add(&changed, folder->path);
		else
			*VEC_PUSH(&finder->found) = *folder;
	}
	strv_sort(&finder->known);
	strv_sort(&changed);
	VEC_EACH(secret, &before->secrets) {
		const char *name = path_basename(*secret);
		auto_free char *folder =
			str_ndup(*secret, name == *secret ? 0 : (size_t)(name - *secret) - 1);

		if (!strv_search(&changed, folder))
			strv_add(&finder->found.secrets, *secret);
	}
	VEC_EACH(folder, &changed) {
		/* What was below a folder that has gone may still be reached through a link. */
		auto_close int fd =
			fs_open_beneath(finder->tree, str_or(*folder, "."), O_DIRECTORY, NULL);

		if (fd < 0 || !read_folder(finder, *folder))
			return false;
	}
	return before->len;
}

void secret_search(const struct access *access, struct strv *secrets)
{
	const struct workspace *space = &access->session->space;
	auto_close int tree = fs_open_dir(AT_FDCWD, space->tree, NULL);
	const struct finder start = { .scanner = { .visit = find_entry,
						   .budget = ACCESS_QUICK_SEARCH },
				      .access = access,
				      .tree = tree };
	AUTO(searched) before = { 0 };
	AUTO(finder) finder = start;
	bool is_whole = true;

	if (!searched_load(&before, space->dir, tree) && before.len) {
		strv_add_all(secrets, strv_argv(&before.secrets));
		return;
	}
	if (!read_changed(&finder, &before)) {
		finder_free(&finder);
		finder = start;
		is_whole = read_folder(&finder, "");
	}
	if (!is_whole)
		strv_format(
			&access->policy->notes,
			"Only the %d files nearest the top of the tree were searched for secrets.",
			ACCESS_QUICK_SEARCH);
	VEC_EACH(folder, &finder.scanner.unreadable)
		access_mask_unreadable(access, *folder);
	strv_add_all(secrets, strv_argv(&finder.found.secrets));
	if (!is_whole || finder.scanner.has_failed)
		searched_free(&finder.found);
	if (!access->preview)
		searched_save(&finder.found, space->dir);
}

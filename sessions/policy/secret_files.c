#include "sessions/policy/secret_files.h"

#include "base/path.h"
#include "base/str.h"
#include "sessions/policy/search.h"
#include "worktree/checkout/include.h"

/* Large, and written by package managers. */
static const char *const unsearched[] = { ".git", "node_modules", "site-packages", "__pycache__",
					  NULL };
static const char *const templates[] = { ".env.example", ".env.sample", ".env.template",
					 ".env.dist", NULL };

struct finder {
	struct scanner scanner;
	const struct access *access;
	struct strv secrets;
};

static void finder_free(struct finder *finder)
{
	strv_free(&finder->scanner.unreadable);
	strv_free(&finder->secrets);
}

static bool is_secret(const struct access *access, const char *path)
{
	const char *name = path_basename(path);

	return access->settings->hide_secrets.on &&
	       (str_eq(name, ".env") || str_starts(name, ".env.")) && !access_names(access, path);
}

void secrets_mask(const struct access *access, const char *path)
{
	auto_free char *layer = origin_describe(&access->settings->hide_secrets.origin);
	auto_free char *origin = str_format("%s: hideSecrets", layer);

	sandbox_policy_rule(access->policy, path, SANDBOX_DENIED, false, origin);
}

void secrets_mask_outside(const struct access *access, const char *path)
{
	if (is_secret(access, path) && !str_in(path_basename(path), templates))
		secrets_mask(access, path);
}

static bool find_entry(struct scanner *self, const struct scan_entry *entry)
{
	struct finder *finder = CONTAINER_OF(self, struct finder, scanner);

	if (entry->type == DT_REG && is_secret(finder->access, entry->path))
		strv_add(&finder->secrets, entry->relative);
	return entry->type == DT_DIR && !str_in(entry->name, unsearched) &&
	       !str_eq(entry->path, finder->access->store->root);
}

int secrets_find(const struct access *access, struct strv *found, struct error *err)
{
	const struct workspace *space = &access->session->space;
	AUTO(finder)
	finder = { .scanner = { find_entry, ACCESS_QUICK_SEARCH, { 0 } }, .access = access };
	auto_strv included = { 0 };

	if (!access->settings->hide_secrets.on)
		return 0;
	if (!scan(space->tree, &finder.scanner))
		strv_format(
			&access->policy->notes,
			"Only the %d files nearest the top of the tree were searched for secrets.",
			ACCESS_QUICK_SEARCH);
	VEC_EACH(folder, &finder.scanner.unreadable)
		access_mask_unreadable(access, *folder);
	if (finder.secrets.len && include_select(space, &finder.secrets, &included, err) < 0)
		return -1;
	strv_sort(&included);
	VEC_EACH(path, &finder.secrets)
		if (!strv_search(&included, *path))
			strv_add(found, *path);
	return 0;
}

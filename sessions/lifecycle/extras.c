/* What a new tree gets beyond its commit. */
#include <sys/stat.h>

#include <string.h>

#include "base/fs.h"
#include "base/secrets.h"
#include "base/str.h"
#include "sessions/config/bounds.h"
#include "sessions/config/denied_paths.h"
#include "sessions/lifecycle/creation.h"
#include "sessions/policy/confine.h"
#include "sessions/policy/same_paths.h"
#include "worktree/checkout/include.h"
#include "worktree/checkout/uncommitted.h"

static int add_changes(const struct creation *creation, const struct path_test *denied,
		       struct error *err)
{
	const struct workspace *space = &creation->session->space;
	auto_free char *branch = NULL;
	auto_free char *top = NULL;
	auto_strv left_out = { 0 };
	struct oid head;

	if (repo_find_top(&top, err) < 0 || repo_head(creation->repo, &head, &branch, err) < 0)
		return -1;
	if (!str_eq(head.hex, space->base_commit))
		return err_set(err,
			       "--with-changes needs the session to start at your checkout's HEAD");
	if (uncommitted_copy(creation->repo, top, space, denied, &left_out, err) < 0)
		return err_wrap(err, "cannot bring your changes along");
	auto_free char *paths = strv_join(&left_out, ", ");
	if (left_out.len)
		store_note(creation->store,
			   "Changes that stay behind, as secrets, denied paths, submodules or "
			   "repositories: %s.",
			   paths);
	return 0;
}

/* Build output names the checkout, so that path must lead to the tree. */
static bool can_use_output(const struct creation *creation)
{
	const struct session *session = creation->session;
	AUTO(sandbox_policy) policy = { 0 };

	if (session->space.confined &&
	    confine_preview(creation->store, session, &creation->request->config->sandbox, &policy,
			    NULL) == 0 &&
	    same_paths_has_checkout(&policy, &session->space))
		return true;
	store_note(creation->store,
		   "Build output is not copied: it names '%s', which in this session does not lead "
		   "to the tree.",
		   session->space.checkout);
	return false;
}

/* Of a long list, what lies in one folder at the top is counted, but for `.env` files. */
static char *name_some(const struct strv *paths)
{
	enum { MAX_NAMED = 10 };
	auto_strv named = { 0 };

	for (size_t first = 0, end; first < paths->len; first = end) {
		const char *path = paths->items[first];
		size_t len = strcspn(path, "/") + 1;

		for (end = first + 1; end < paths->len && !strncmp(paths->items[end], path, len);)
			end++;
		bool is_counted = paths->len > MAX_NAMED && end - first > 1;
		if (is_counted)
			strv_format(&named, "%zu files in %.*s", end - first, (int)len, path);
		for (size_t i = first; i < end; i++)
			if (!is_counted || secret_is_hidden_file(path_basename(paths->items[i])))
				strv_add(&named, paths->items[i]);
	}
	return strv_join(&named, ", ");
}

static int add_included(const struct creation *creation, const struct warm *warm,
			struct inclusion *inclusion, struct error *err)
{
	auto_strv lacking = { 0 };

	inclusion->denied = warm->denied;
	inclusion->no_secrets = bounds_lock_secrets(&creation->request->config->sandbox);
	if (include_copy(&creation->session->space, inclusion, err) < 0)
		return -1;
	auto_free char *copied = name_some(&inclusion->copied);
	auto_free char *withheld = name_some(&inclusion->withheld);
	if (inclusion->copied.len)
		store_note(creation->store,
			   "Copied for the agent to read, as .worktreeinclude asks: %s.", copied);
	if (inclusion->withheld.len)
		store_note(
			creation->store,
			"Not copied, though .worktreeinclude names it: %s. It is a denied path%s.",
			withheld,
			inclusion->no_secrets ? ", or your organisation's policy hides secrets"
					      : "");
	VEC_EACH(path, &inclusion->skipped)
		if (!path_within_any(*path, &warm->copied))
			strv_add(&lacking, *path);
	if (lacking.len)
		store_note(creation->store,
			   "Not copied, though .worktreeinclude names it: %s%s. It is a "
			   "repository, or the tree has something else in its place.",
			   lacking.items[0], lacking.len > 1 ? " and more" : "");
	return 0;
}

/* At the top, and in the folder where the session starts. */
static void mention_env_files(const struct creation *creation, const struct strv *withheld)
{
	const struct workspace *space = &creation->session->space;
	auto_close int checkout = fs_open_dir(AT_FDCWD, space->checkout, NULL);
	auto_strv lacking = { 0 };

	for (const char *const *folder = ARGV("", creation->request->folder);
	     checkout >= 0 && *folder; folder++) {
		auto_close int dir =
			fs_open_beneath(checkout, str_or(*folder, "."), O_DIRECTORY, NULL);
		auto_strv names = { 0 };

		if (dir >= 0)
			fs_list(dir, &names, NULL);
		VEC_EACH(name, &names) {
			auto_free char *path =
				**folder ? path_join(*folder, *name) : str_dup(*name);

			if (secret_is_hidden_file(*name) && !strv_has(withheld, path) &&
			    !fs_is_dir(dir, *name) && !fs_has(space->tree, path))
				strv_add(&lacking, path);
		}
	}
	strv_sort(&lacking);
	auto_free char *paths = strv_join(&lacking, ", ");
	if (lacking.len)
		store_note(creation->store,
			   "Not copied: %s. To give new sessions such a file, name it in "
			   ".worktreeinclude.",
			   paths);
}

int extras_add(struct creation *creation, int64_t *tree_bytes, struct error *err)
{
	const struct start_request *request = creation->request;
	const struct workspace *space = &creation->session->space;
	AUTO(warm) warm = { .warmth = request->warm, .progress = request->progress };
	AUTO(denied_paths) denied = { 0 };
	AUTO(inclusion) inclusion = { 0 };

	warm.denied = denied_paths_open(&denied, &request->config->sandbox, space);
	if (request->with_changes && add_changes(creation, warm.denied, err) < 0)
		return -1;
	if (warm.warmth == WARM_ALL && !can_use_output(creation))
		warm.warmth = WARM_DEPENDENCIES;
	if (warm_copy(space, &warm, err) < 0)
		return -1;
	VEC_EACH(note, &warm.notes)
		store_note(creation->store, "%s", *note);
	creation->is_warm = warm.copied.len;
	*tree_bytes = request->with_changes || *tree_bytes < 0 ? -1 : *tree_bytes + warm.bytes;
	if (add_included(creation, &warm, &inclusion, err) < 0)
		return -1;
	if (inclusion.copied.len)
		*tree_bytes = -1;
	if (!inclusion.no_secrets)
		mention_env_files(creation, &inclusion.withheld);
	return 0;
}

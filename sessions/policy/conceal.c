#include "sessions/policy/conceal.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"
#include "sessions/config/bounds.h"
#include "sessions/policy/secret_search.h"
#include "worktree/checkout/include.h"
#include "worktree/private/confined_git.h"
#include "worktree/private/submodule.h"

static void secrets_mask(const struct access *access, const char *path, bool folder)
{
	auto_free char *layer = origin_describe(&access->settings->hide_secrets.origin);
	auto_free char *origin = str_format("%s: hideSecrets", layer);

	if (!folder && access_names(access, path))
		strv_format(&access->policy->notes,
			    "'%s' stays masked (%s), which beats its grant.", path, origin);
	sandbox_policy_rule(access->policy, path, SANDBOX_DENIED, folder, origin);
}

static bool is_granted(const struct access *access, const char *path)
{
	return !bounds_lock_secrets(access->settings) && access_names(access, path);
}

void secrets_mask_outside(const struct access *access, const char *path)
{
	if (access->settings->hide_secrets.on && secret_is_hidden_file(path_basename(path)) &&
	    !is_granted(access, path))
		secrets_mask(access, path, false);
}

/* `new` has named those that it copied. A pull may have changed .worktreeinclude since then. */
static void note_included(const struct access *access, const struct strv *included)
{
	enum { MAX_NAMED = 20 };
	AUTO(included_files) files = { 0 };
	auto_strv copied = { 0 };
	auto_strv others = { 0 };
	size_t count = 0;

	if (!included->len)
		return;
	include_list(&access->session->space, &files);
	VEC_EACH(file, &files)
		strv_add(&copied, file->path);
	strv_sort(&copied);
	VEC_EACH(name, included)
		if (!strv_search(&copied, *name) && ++count <= MAX_NAMED)
			strv_add(&others, *name);
	if (count > MAX_NAMED)
		strv_format(&others, "and %zu more", count - MAX_NAMED);
	auto_free char *names = strv_join(&others, ", ");
	if (others.len)
		strv_format(&access->policy->notes, "Not masked, as .worktreeinclude asks: %s.",
			    names);
}

int secrets_find(const struct access *access, struct strv *found, struct error *err)
{
	const struct workspace *space = &access->session->space;
	auto_strv secrets = { 0 };
	auto_strv included = { 0 };

	if (!access->settings->hide_secrets.on)
		return 0;
	secret_search(access, &secrets);
	secret_owners_sort(space, &secrets, access->owners);
	if (!bounds_lock_secrets(access->settings) && !access->settings->review &&
	    include_select(space, &secrets, &included, err) < 0)
		return -1;
	strv_sort(&included);
	note_included(access, &included);
	VEC_EACH(name, &secrets) {
		auto_free char *path = path_join(space->tree, *name);

		if (!strv_search(&included, *name) && !is_granted(access, path))
			strv_add(found, *name);
	}
	return 0;
}

/* In the session's folder: the paths whose flag is ours, rather than the agent's. */
#define RECORD "concealed"

enum { RECORD_LIMIT = 256 * 1024 * 1024, MAX_MASKS_IN_FOLDER = 2000 };

/* Every list is sorted, and relative to the tree. */
struct index {
	struct strv tracked;
	struct strv plain; /* those with no skip-worktree and no conflict */
	struct strv skipped;
};

static void index_free(struct index *index)
{
	strv_free(&index->tracked);
	strv_free(&index->plain);
	strv_free(&index->skipped);
}

static int index_read(const struct confined_git *confined, struct index *index, struct error *err)
{
	auto_buf out = { 0 };
	size_t offset = 0;

	if (git_run(&confined->git, err, .args = ARGV("ls-files", "-t", "-z"), .out = &out) < 0)
		return -1;
	for (const char *line; (line = buf_next_record(&out, &offset));) {
		if (strlen(line) < 3)
			return err_set(err, "git listed a malformed index entry");
		strv_add(&index->tracked, line + 2);
		if (*line == 'H' || *line == 'S')
			strv_add(*line == 'H' ? &index->plain : &index->skipped, line + 2);
	}
	strv_sort(&index->tracked);
	strv_sort(&index->plain);
	strv_sort(&index->skipped);
	return 0;
}

static void list_masked(const struct access *access, struct strv *masked)
{
	auto_free char *prefix = str_format("%s/", access->session->space.tree);

	VEC_EACH(rule, &access->policy->rules)
		if (rule->effect == SANDBOX_DENIED && str_starts(rule->path, prefix))
			strv_add(masked, rule->path + strlen(prefix));
	strv_sort(masked);
}

static char *exclude_patterns(const struct strv *masked)
{
	auto_buf text = { 0 };

	VEC_EACH(path, masked) {
		buf_add_char(&text, '/');
		for (const char *c = *path; *c; c++) {
			if (strchr("*?[\\ ", *c))
				buf_add_char(&text, '\\');
			/* A pattern has no way to spell the end of a line. */
			buf_add(&text, strchr("\r\n", *c) ? "?" : c, 1);
		}
		buf_add_char(&text, '\n');
	}
	return masked->len ? buf_steal(&text) : NULL;
}

static void record_load(const char *file, struct strv *paths)
{
	auto_buf records = { 0 };
	size_t offset = 0;

	if (fs_read(AT_FDCWD, file, RECORD_LIMIT, &records, NULL) < 0)
		return;
	for (const char *path; (path = buf_next_record(&records, &offset));)
		strv_add(paths, path);
}

static int index_write_file(const char *file, const struct buf *records, struct error *err)
{
	if (records->len)
		return fs_replace(AT_FDCWD, file, records->data, records->len, 0600, err);
	unlink(file);
	return 0;
}

static int set_flags(const struct confined_git *confined, const char *option,
		     const struct buf *paths, struct error *err)
{
	if (!paths->len)
		return 0;
	return git_run(&confined->git, err, .args = ARGV("update-index", option, "-z", "--stdin"),
		       .input = paths);
}

/* Flags are cleared before the record forgets them, and recorded before they are set. */
static int update_flags(const struct access *access, const struct confined_git *confined,
			const struct index *index, const struct strv *masked, struct error *err)
{
	auto_free char *file = path_join(confined->space->dir, RECORD);
	auto_close int tree = fs_open_dir(AT_FDCWD, confined->space->tree, err);
	auto_strv before = { 0 };
	auto_buf ours = { 0 };
	auto_buf clear = { 0 };
	auto_buf set = { 0 };
	size_t kept = 0;

	record_load(file, &before);
	VEC_EACH(path, &before) {
		bool wanted = path_within_any(*path, masked);

		if (!strv_search(&index->skipped, *path))
			continue;
		buf_add_record(wanted ? &ours : &clear, *path);
		kept += wanted;
	}
	/* Under the flag, a deleted file would pass for one that a sparse checkout left out. */
	VEC_EACH(path, &index->plain)
		if (path_within_any(*path, masked) && fs_exists(tree, *path))
			buf_add_record(&set, *path);
	if (kept == before.len && !set.len)
		return 0;
	if (set.len) {
		buf_add(&ours, set.data, set.len);
		strv_format(
			&access->policy->notes,
			"'%s' is masked, but git tracks it: its content is still in the history.",
			set.data);
	}
	if (set_flags(confined, "--no-skip-worktree", &clear, err) < 0 ||
	    index_write_file(file, &ours, err) < 0)
		return -1;
	return set_flags(confined, "--skip-worktree", &set, err);
}

static void list_in_base(const struct workspace *space, const struct strv *paths,
			 struct strv *found)
{
	auto_strv args = { 0 };
	AUTO(git) host = git_on_host(space->common_dir);
	auto_buf out = { 0 };
	size_t offset = 0;

	strv_add_all(&args, ARGV("--literal-pathspecs", "ls-tree", "--full-tree", "--name-only",
				 "-z", space->base_commit, "--"));
	strv_add_all(&args, strv_argv(paths));
	if (git_run(&host, NULL, .args = strv_argv(&args), .out = &out) < 0)
		return;
	for (const char *path; (path = buf_next_record(&out, &offset));)
		strv_add(found, path);
}

static bool is_staged_as_it_is(const struct confined_git *confined, const char *path)
{
	auto_free char *entry = str_format(":0:%s", path);
	auto_free char *actual = NULL;
	struct oid staged;

	return git_resolve(&confined->git, entry, &staged, NULL) == 0 &&
	       git_line(&confined->git, ARGV("hash-object", "--no-filters", "--", path), &actual,
			NULL) == 0 &&
	       str_eq(actual, staged.hex);
}

/* How many of the sorted `paths`, from `first` on, lie in the same folder at the top. */
static size_t count_neighbours(const struct strv *paths, size_t first)
{
	const char *path = paths->items[first];
	size_t len = strcspn(path, "/");
	size_t end = first + 1;

	while (path[len] && end < paths->len && strncmp(paths->items[end], path, len + 1) == 0)
		end++;
	return end - first;
}

/*
 * An agent can make any number of these files, so their number must not stop a start. Each mask is
 * a mount, and a folder that would need too many is masked as a whole.
 */
static void mask_all(const struct access *access, const char *tree, struct strv *paths)
{
	strv_sort(paths);
	for (size_t i = 0; i < paths->len;) {
		size_t count = count_neighbours(paths, i);
		bool whole = count > MAX_MASKS_IN_FOLDER;
		auto_free char *top = str_ndup(paths->items[i], strcspn(paths->items[i], "/"));

		for (size_t j = 0; j < (whole ? 1 : count); j++) {
			auto_free char *path = path_join(tree, whole ? top : paths->items[i + j]);

			secrets_mask(access, path, whole);
		}
		if (whole)
			strv_format(&access->policy->notes,
				    "'%s/%s' holds %zu .env files, so all of it is masked. Delete "
				    "them on the host to end that.",
				    tree, top, count);
		i += count;
	}
}

/*
 * The agent can put any name in its index without reading the file. So a file counts as tracked
 * only if it also is in the base commit, or git has its content already.
 */
static void mask_untracked(const struct access *access, const struct confined_git *confined,
			   const struct strv *secrets, const struct index *index)
{
	const struct workspace *space = confined->space;
	auto_strv in_base = { 0 };
	auto_strv untracked = { 0 };

	if (secrets->len && !space->direct)
		list_in_base(space, secrets, &in_base);
	VEC_EACH(secret, secrets) {
		bool tracked = strv_search(&index->tracked, *secret) &&
			       (space->direct || strv_has(&in_base, *secret) ||
				is_staged_as_it_is(confined, *secret));

		if (!tracked)
			strv_add(&untracked, *secret);
	}
	mask_all(access, space->tree, &untracked);
}

/* Those in a submodule go by its index and base. Takes them out of `secrets`. */
static void mask_in_submodule(const struct access *access, const struct confined_git *confined,
			      const struct submodule *submodule, struct strv *secrets)
{
	auto_free char *prefix = str_format("%s/", submodule->path);
	AUTO(index) index = { 0 };
	AUTO(confined_git) inner = { 0 };
	struct strv others = { 0 };
	auto_strv own = { 0 };

	VEC_EACH(secret, secrets) {
		const char *rest = str_after(*secret, prefix);

		strv_add(rest ? &own : &others, rest ? rest : *secret);
	}
	strv_free(secrets);
	*secrets = others;
	confined_git_submodule(confined, submodule->sides, submodule->path, &inner);
	if (own.len)
		index_read(&inner, &index, NULL);
	mask_untracked(access, &inner, &own, &index);
}

static void mask_secrets(const struct access *access, const struct confined_git *confined,
			 bool known, const struct strv *secrets, const struct index *index)
{
	auto_close int tree = fs_open_dir(AT_FDCWD, confined->space->tree, NULL);
	AUTO(submodules) list = { 0 };
	auto_strv left = { 0 };

	strv_add_all(&left, strv_argv(secrets));
	if (known)
		submodules_load(confined->space, &list, NULL);
	for (size_t i = list.len; i--;)
		if (submodules_at(&list, tree, list.items[i].path) == &list.items[i])
			mask_in_submodule(access, confined, &list.items[i], &left);
	mask_untracked(access, confined, &left, index);
}

void conceal_masks(const struct access *access, const struct strv *secrets)
{
	const struct workspace *space = &access->session->space;
	auto_error failure = { 0 };
	AUTO(index) index = { 0 };
	AUTO(confined_git) confined = { 0 };
	auto_strv masked = { 0 };

	list_masked(access, &masked);
	if (!masked.len && !secrets->len && !fs_has(space->dir, RECORD))
		return;
	/* The masks hold without git, and a broken index is mended from inside. */
	bool known = confined_git_open(&confined, space, NULL, SANDBOX_READ, &failure) == 0 &&
		     index_read(&confined, &index, &failure) == 0;
	mask_secrets(access, &confined, known, secrets, &index);
	list_masked(access, &masked);
	if (access->owners)
		strv_add_all(&access->owners->users, strv_argv(&masked));
	access->policy->git_excludes = exclude_patterns(&masked);
	if (known && !access->preview && !access->session->space.direct)
		update_flags(access, &confined, &index, &masked, &failure);
	if (failure.message)
		strv_format(&access->policy->notes, "Git may show masked files as changed: %s",
			    failure.message);
}

#include "worktree/git/refs.h"

#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "worktree/git/refs_direct.h"

bool ref_name_valid(const char *name)
{
	static const char *const forbidden[] = { "..", "@{", "//", "/.", ".lock/" };

	if (!str_starts(name, "refs/") || str_ends(name, "/") || str_ends(name, ".") ||
	    str_ends(name, ".lock"))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(forbidden); i++)
		if (strstr(name, forbidden[i]))
			return false;
	for (; *name; name++)
		if ((unsigned char)*name <= ' ' || strchr("~^:?*[\\\177", *name))
			return false;
	return true;
}

void refs_add(struct refs *refs, const char *prefix, const char *name, const struct oid *oid)
{
	struct ref added = { .name = str_format("%s%s", prefix, name), .oid = *oid };

	*VEC_PUSH(refs) = added;
}

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct ref *)a)->name, ((const struct ref *)b)->name);
}

void refs_sort(struct refs *refs)
{
	if (refs->len)
		qsort(refs->items, refs->len, sizeof(*refs->items), compare);
}

/* The first ref that does not sort before `name`, or NULL. */
static struct ref *first_from(const struct refs *refs, const char *name)
{
	size_t low = 0;

	for (size_t high = refs->len; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(refs->items[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < refs->len ? &refs->items[low] : NULL;
}

struct ref *refs_find(const struct refs *refs, const char *name)
{
	struct ref *ref = first_from(refs, name);

	return ref && str_eq(ref->name, name) ? ref : NULL;
}

const struct oid *refs_value(const struct refs *refs, const char *name)
{
	static const struct oid unset;
	const struct ref *ref = refs_find(refs, name);

	return ref ? &ref->oid : &unset;
}

bool refs_clash(const struct refs *refs, const char *name)
{
	auto_free char *folder = str_format("%s/", name);
	const struct ref *below = first_from(refs, folder);

	if (below && str_starts(below->name, folder))
		return true;
	folder[strlen(name)] = '\0';
	for (char *slash; (slash = strrchr(folder, '/'));) {
		*slash = '\0';
		if (refs_find(refs, folder))
			return true;
	}
	return false;
}

bool refs_equal(const struct refs *a, const struct refs *b)
{
	if (a->len != b->len)
		return false;
	for (size_t i = 0; i < a->len; i++)
		if (compare(&a->items[i], &b->items[i]) ||
		    !oid_eq(&a->items[i].oid, &b->items[i].oid))
			return false;
	return true;
}

void refs_values(const struct refs *refs, struct oids *values)
{
	VEC_EACH(ref, refs)
		oids_add(values, &ref->oid);
}

void refs_free(struct refs *refs)
{
	VEC_EACH(ref, refs) {
		free(ref->name);
		free(ref->target);
	}
	VEC_FREE(refs);
}

int refs_parse(struct refs *refs, char *lines, struct error *err)
{
	for (char *line; (line = str_next(&lines, '\n'));) {
		const char *hex = str_next(&line, ' ');
		const char *name = str_next(&line, ' ');
		const char *target = str_next(&line, ' ');
		struct oid oid;

		if (!name || !oid_parse(&oid, hex) || !ref_name_valid(name) ||
		    (target && !ref_name_valid(target)))
			return err_set(err, "the ref '%s' is malformed", str_or(name, "?"));
		refs_add(refs, "", name, &oid);
		refs->items[refs->len - 1].target = str_dup(target);
	}
	refs_sort(refs);
	return 0;
}

void refs_format(const struct refs *refs, struct buf *lines)
{
	VEC_EACH(ref, refs)
		buf_format(lines, "%s %s%s%s\n", ref->oid.hex, ref->name, ref->target ? " " : "",
			   str_or(ref->target, ""));
}

int refs_load(struct refs *refs, const char *path, struct error *err)
{
	auto_buf lines = { 0 };

	if (fs_read(AT_FDCWD, path, REFS_FILE_LIMIT, &lines, err) < 0)
		return -1;
	return refs_parse(refs, lines.data, err) < 0 ? err_wrap(err, "in '%s'", path) : 0;
}

int refs_save(const struct refs *refs, const char *path, struct error *err)
{
	auto_buf lines = { 0 };

	refs_format(refs, &lines);
	return fs_replace(AT_FDCWD, path, lines.data, lines.len, 0600, err);
}

int refs_list_named(const struct git *git, const char *const *prefixes, bool strict,
		    struct refs *refs, struct error *err)
{
	auto_strv args = { 0 };
	auto_buf out = { 0 };

	/* A linked worktree has some refs of its own. */
	if (git->common_dir &&
	    (*prefixes || str_eq(strv_get_env(&git->env, "GIT_DIR"), git->common_dir)) &&
	    refs_direct_try_list(git->common_dir, prefixes, refs))
		return 0;
	strv_add_all(&args, ARGV("for-each-ref", "--format=%(objectname) %(refname) %(symref)"));
	strv_add_all(&args, prefixes);
	if (git_run(git, err, .args = strv_argv(&args), .out = &out, .strict = strict) < 0)
		return -1;
	return refs_parse(refs, out.data, err);
}

int refs_list(const struct git *git, const char *prefix, bool strict, struct refs *refs,
	      struct error *err)
{
	return refs_list_named(git, ARGV(prefix), strict, refs, err);
}

void refs_plan(struct buf *transaction, const char *name, const struct oid *from,
	       const struct oid *to)
{
	if (oid_eq(from, to))
		return;
	buf_format(transaction, "%s %s",
		   !oid_is_set(from) ? "create" : (oid_is_set(to) ? "update" : "delete"), name);
	buf_add_char(transaction, '\0');
	if (oid_is_set(to))
		buf_add_record(transaction, to->hex);
	if (oid_is_set(from))
		buf_add_record(transaction, from->hex);
}

static int commit(const struct git *git, const struct buf *transaction, bool logged,
		  const char *reason, struct error *err)
{
	const char *const *args = ARGV("-c", "core.logAllRefUpdates=false", "update-ref",
				       "--no-deref", "-m", reason, "-z", "--stdin");
	auto_buf input = { 0 };

	if (!transaction->len)
		return 0;
	/* Without the explicit commit, git would apply half of a list that our death cut short. */
	buf_add_record(&input, "start");
	buf_add(&input, transaction->data, transaction->len);
	buf_add_record(&input, "commit");
	return git_run(git, err, .args = logged ? args + 2 : args, .input = &input);
}

int refs_commit(const struct git *git, const struct buf *transaction, const char *reason,
		struct error *err)
{
	return commit(git, transaction, true, reason, err);
}

int refs_commit_unlogged(const struct git *git, const struct buf *transaction, struct error *err)
{
	return commit(git, transaction, false, "sessions: follow the host", err);
}

int refs_swap(const struct git *git, const char *name, const struct oid *from, const struct oid *to,
	      const char *reason, struct error *err)
{
	auto_buf transaction = { 0 };

	refs_plan(&transaction, name, from, to);
	return refs_commit(git, &transaction, reason, err);
}

int refs_replace(const struct git *git, const char *prefix, const struct refs *wanted,
		 struct error *err)
{
	/* Add before deleting, where names allow it, so that no commit is ever without a ref. */
	enum { ADD, DELETE, ADD_CLASHING, STEPS };
	struct buf steps[STEPS] = { 0 };
	AUTO(refs) before = { 0 };
	AUTO(refs) after = { 0 };
	int outcome = 0;

	if (refs_list(git, prefix, true, &before, err) < 0)
		return -1;
	if (refs_equal(&before, wanted))
		return 0;
	VEC_EACH(ref, wanted)
		refs_plan(&steps[refs_clash(&before, ref->name) ? ADD_CLASHING : ADD], ref->name,
			  refs_value(&before, ref->name), &ref->oid);
	VEC_EACH(ref, &before)
		if (!refs_find(wanted, ref->name))
			refs_plan(&steps[DELETE], ref->name, &ref->oid, &(struct oid){ 0 });
	for (int step = ADD; step < STEPS; step++) {
		if (outcome == 0)
			outcome = refs_commit(git, &steps[step], "sessions: fetch", err);
		buf_free(&steps[step]);
	}
	if (outcome < 0 || refs_list(git, prefix, true, &after, err) < 0)
		return -1;
	return refs_equal(&after, wanted) ? 0
					  : err_set(err, "git did not save the refs in %s", prefix);
}

int git_head_read(const struct git *git, struct git_head *head, struct error *err)
{
	git_head_free(head);
	if (git_line(git, ARGV("symbolic-ref", "--quiet", "HEAD"), &head->ref, err) < 0)
		return -1;
	if (head->ref && !ref_name_valid(head->ref))
		return err_set(err, "HEAD points to the malformed ref '%s'", head->ref);
	return git_resolve(git, "HEAD", &head->oid, err);
}

int head_attach(const struct git *git, const char *ref, const char *reason, struct error *err)
{
	return git_run(git, err, .args = ARGV("symbolic-ref", "-m", reason, "HEAD", ref));
}

int head_detach(const struct git *git, const struct oid *from, const struct oid *to,
		const char *reason, struct error *err)
{
	return git_run(
		git, err,
		.args = ARGV("update-ref", "--no-deref", "-m", reason, "HEAD", to->hex, from->hex));
}

void git_head_free(struct git_head *head)
{
	free(head->ref);
	*head = (struct git_head){ 0 };
}

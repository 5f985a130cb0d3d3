#include "worktree/pushed.h"

#include "base/str.h"

enum {
	MAX_NAMES = 8
};

static void add_branch(struct strv *names, const char *ref)
{
	const char *name = ref && ref_name_valid(ref) ? str_after(ref, "refs/heads/") : NULL;

	if (name && names->len < MAX_NAMES)
		strv_add_unique(names, name);
}

static int add_upstream(const struct git *git, const char *branch, struct strv *names,
			struct error *err)
{
	auto_free char *key = str_format("branch.%s.merge", branch);
	auto_free char *upstream = NULL;

	if (git_line(git, ARGV("config", "--get", key), &upstream, err) < 0)
		return -1;
	add_branch(names, upstream);
	return 0;
}

static void add_remote_branches(const struct git *host, const struct oid *tip, struct strv *names)
{
	auto_buf out = { 0 };

	/* This fails for a commit that the host lacks, and which it then cannot have pushed. */
	if (git_run(host, NULL,
		    .args = ARGV("for-each-ref", "--format=refs/heads/%(refname:lstrip=3)",
				 "--points-at", tip->hex, "refs/remotes/"),
		    .out = &out) < 0)
		return;
	char *cursor = out.data;
	for (const char *ref; (ref = str_next(&cursor, '\n'));)
		if (!str_eq(ref, "refs/heads/HEAD"))
			add_branch(names, ref);
}

int pushed_names(const struct view *view, const struct snapshot *snapshot, struct strv *names,
		 struct error *err)
{
	AUTO(git) host = { 0 };

	git_on_host(&host, view->space->common_dir);
	add_branch(names, snapshot->head.ref);
	add_branch(names, view->space->branch);
	for (size_t i = 0, local = names->len; i < local; i++)
		if (add_upstream(&view->git, names->items[i], names, err) < 0 ||
		    add_upstream(&host, names->items[i], names, err) < 0)
			return -1;
	if (oid_is_set(&snapshot->head.oid) &&
	    !str_eq(snapshot->head.oid.hex, view->space->base_commit))
		add_remote_branches(&host, &snapshot->head.oid, names);
	return 0;
}

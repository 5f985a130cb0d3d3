#include "worktree/private/refused.h"

#include "base/fs.h"
#include "base/path.h"

enum {
	RECORD_LIMIT = 64 * 1024 * 1024
};

static char *record_path(const struct workspace *space)
{
	return path_join(space->dir, "refused");
}

void refused_load(const struct workspace *space, struct oids *commits)
{
	auto_free char *path = record_path(space);
	auto_buf lines = { 0 };

	if (fs_read(AT_FDCWD, path, RECORD_LIMIT, &lines, NULL) == 0)
		oids_parse(commits, lines.data);
	oids_sort(commits);
}

int refused_add(const struct workspace *space, const struct oid *commit, struct error *err)
{
	auto_free char *path = record_path(space);
	AUTO(oids) commits = { 0 };
	auto_buf lines = { 0 };

	oids_add(&commits, commit);
	refused_load(space, &commits);
	oids_format(&commits, "", &lines);
	return fs_replace(AT_FDCWD, path, lines.data, lines.len, 0600, err);
}

void refused_leave_out(const struct workspace *space, struct oids *commits)
{
	AUTO(oids) refused = { 0 };
	size_t kept = 0;

	refused_load(space, &refused);
	VEC_EACH(commit, commits)
		if (!oids_search(&refused, commit))
			commits->items[kept++] = *commit;
	commits->len = kept;
}

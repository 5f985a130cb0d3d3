#include "worktree/archive/abandoned.h"

#include "base/str.h"
#include "worktree/archive/commits.h"

static bool has_any(const struct refs *refs, const char *prefix)
{
	auto_free char *folder = str_format("%skept", prefix);

	return refs_clash(refs, folder);
}

int64_t abandoned_bytes(struct abandoned *known, const struct workspace *space)
{
	auto_free char *kept = str_format("%skept/", space->durable);
	auto_buf revisions = { 0 };
	AUTO(refs) saved = { 0 };
	AUTO(git) host = { 0 };
	auto_buf out = { 0 };
	int64_t bytes = 0;

	git_on_host(&host, space->common_dir);
	if (!str_eq(known->common_dir, space->common_dir)) {
		abandoned_free(known);
		known->common_dir = str_dup(space->common_dir);
		refs_list(&host, "refs/sessions/*/kept/*", false, &known->refs, NULL);
	}
	if (!has_any(&known->refs, space->durable) || commits_list_refs(space, &saved, NULL) < 0)
		return 0;
	VEC_EACH(ref, &saved)
		buf_format(&revisions, "%s%s\n", str_starts(ref->name, kept) ? "" : "^",
			   ref->oid.hex);
	if (git_run(&host, NULL,
		    .args = ARGV("rev-list", "--objects-edge-aggressive", "--disk-usage",
				 "--missing=allow-any", "--stdin", "--not", "--branches",
				 "--remotes", "--tags"),
		    .input = &revisions, .out = &out) < 0)
		return 0;
	char *cursor = out.data;
	for (const char *line; (line = str_next(&cursor, '\n'));)
		if (*line != '-')
			str_to_int(line, &bytes);
	return bytes;
}

void abandoned_free(struct abandoned *known)
{
	str_take(&known->common_dir, NULL);
	refs_free(&known->refs);
}

#include "worktree/sync/remote_pack.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/private/lfs.h"
#include "worktree/sync/transfer.h"

#define RECENT_COMMITS "--max-count=2000"
#define POINTER_OID "\noid sha256:"

enum {
	LONGEST_POINTER = 1023 /* by the specification of Git LFS */
};

static int list_objects(const struct git *git, const char *const *args, const struct buf *input,
			struct oids *found, struct error *err)
{
	auto_buf out = { 0 };

	if (git_run(git, err, .args = args, .input = input, .out = &out) < 0)
		return -1;
	oids_parse(found, out.data);
	oids_sort(found);
	return 0;
}

int remote_pack_recent(const struct git *git, struct oids *commits, struct error *err)
{
	return list_objects(git, ARGV("rev-list", RECENT_COMMITS, "--all"), NULL, commits, err);
}

int remote_pack_known(const struct git *git, const struct oids *asked, struct oids *known,
		      struct error *err)
{
	auto_buf revisions = { 0 };

	oids_format(asked, "", &revisions);
	return list_objects(
		git,
		ARGV("rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin"),
		&revisions, known, err);
}

int remote_pack_roots(const struct git *git, const struct oid *commit, struct oids *roots,
		      struct error *err)
{
	return list_objects(git, ARGV("rev-list", "--max-parents=0", commit->hex, "--"), NULL,
			    roots, err);
}

int remote_pack_spool(const struct git *git, struct error *err)
{
	auto_free char *path = path_join(git->common_dir, "objects/tmp_sessions_XXXXXX");
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return err_sys(err, "cannot create a file in '%s'", git->common_dir);
	unlink(path);
	return fd;
}

static void format_range(const struct refs *refs, const struct oids *except, struct buf *revisions)
{
	VEC_EACH(ref, refs)
		buf_format(revisions, "%s\n", ref->oid.hex);
	oids_format(except, "^", revisions);
}

int remote_pack_write(const struct git *git, const struct refs *refs, const struct oids *known,
		      int pack, struct error *err)
{
	auto_buf revisions = { 0 };

	format_range(refs, known, &revisions);
	return git_run(git, err,
		       .args = ARGV("pack-objects", "--revs", "--quiet", "--stdout",
				    "--delta-base-offset"),
		       /* The other side may have been promised nothing. */
		       .env = ARGV("GIT_NO_LAZY_FETCH=0"), .input = &revisions, .output_fd = &pack);
}

int remote_pack_unpack(const struct git *git, int pack, const struct refs *refs,
		       const struct oids *on_host, struct error *err)
{
	AUTO(oids) wants = { 0 };

	refs_values(refs, &wants);
	return transfer_receive(git, pack, &wants, on_host, err);
}

/* A line with the name of each new blob that is small enough to be a pointer. */
static int list_small_blobs(const struct git *git, const struct buf *revisions, struct buf *names,
			    struct error *err)
{
	auto_buf objects = { 0 };
	auto_buf kinds = { 0 };

	if (git_run(git, err,
		    .args = ARGV("rev-list", "--objects", "--no-object-names",
				 "--missing=allow-promisor", "--stdin"),
		    .input = revisions, .out = &objects) < 0 ||
	    git_run(git, err, .args = ARGV("cat-file", "--batch-check"), .input = &objects,
		    .out = &kinds) < 0)
		return -1;
	for (char *cursor = kinds.data, *line; (line = str_next(&cursor, '\n'));) {
		const char *name = str_next(&line, ' ');
		const char *size = line ? str_after(line, "blob ") : NULL;
		int64_t bytes = 0;

		if (size && str_to_int(size, &bytes) && bytes <= LONGEST_POINTER)
			buf_format(names, "%s\n", name);
	}
	return 0;
}

int remote_pack_lfs_wanted(const struct git *git, const struct refs *refs,
			   const struct oids *on_host, struct oids *objects, struct error *err)
{
	auto_buf revisions = { 0 };
	auto_buf names = { 0 };
	auto_buf blobs = { 0 };

	format_range(refs, on_host, &revisions);
	if (list_small_blobs(git, &revisions, &names, err) < 0 ||
	    git_run(git, err, .args = ARGV("cat-file", "--batch"), .input = &names, .out = &blobs) <
		    0)
		return -1;
	const char *end = blobs.data + blobs.len;
	for (const char *at = blobs.data;
	     (at = memmem(at, (size_t)(end - at), POINTER_OID, strlen(POINTER_OID)));) {
		struct oid oid;

		at += strlen(POINTER_OID);
		if (!oid_parse(&oid, at) || strlen(oid.hex) != OID_SHA256_HEX)
			continue;
		auto_free char *path = lfs_object_path(git->common_dir, oid.hex);
		if (!fs_exists(AT_FDCWD, path))
			oids_add(objects, &oid);
	}
	oids_sort(objects);
	return 0;
}

int remote_pack_moves_submodule(const struct git *git, const struct refs *refs,
				const struct oids *on_host, bool *moves, struct error *err)
{
	auto_buf revisions = { 0 };
	auto_buf commits = { 0 };
	auto_buf changes = { 0 };

	format_range(refs, on_host, &revisions);
	if (git_run(git, err, .args = ARGV("rev-list", RECENT_COMMITS, "--stdin"),
		    .input = &revisions, .out = &commits) < 0 ||
	    git_run(git, err,
		    .args = ARGV("diff-tree", "-r", "--no-commit-id", "--ignore-submodules=none",
				 "--stdin"),
		    .input = &commits, .out = &changes) < 0)
		return -1;
	/* Each line is ":OLD-MODE NEW-MODE ...". */
	for (char *cursor = changes.data, *line; (line = str_next(&cursor, '\n'));) {
		str_next(&line, ' ');
		*moves = *moves || (line && str_starts(line, "160000 "));
	}
	return 0;
}

/* Add a ref for `old` unless one of `refs` reaches it. */
static int keep(const struct git *git, const char *prefix, const struct oid *old, struct refs *refs,
		struct error *err)
{
	auto_free char *name = str_format("%s@kept/%s", prefix, old->hex);
	AUTO(oids) values = { 0 };
	AUTO(oids) orphans = { 0 };
	auto_buf revisions = { 0 };

	refs_values(refs, &values);
	oids_sort(&values);
	if (oids_search(&values, old))
		return 0;
	buf_format(&revisions, "%s\n", old->hex);
	oids_format(&values, "^", &revisions);
	if (list_objects(git,
			 ARGV("rev-list", "--objects", "-n1", "--missing=allow-any", "--stdin"),
			 &revisions, &orphans, err) < 0)
		return -1;
	if (orphans.len)
		refs_add(refs, "", name, old);
	return 0;
}

int remote_pack_place(const struct git *git, const char *prefix, struct refs *refs,
		      struct error *err)
{
	AUTO(refs) before = { 0 };

	if (refs_list(git, prefix, true, &before, err) < 0)
		return -1;
	VEC_EACH(old, &before)
		if (keep(git, prefix, &old->oid, refs, err) < 0)
			return -1;
	refs_sort(refs);
	return refs_replace(git, prefix, refs, err);
}

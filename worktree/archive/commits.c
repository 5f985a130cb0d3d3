#include "worktree/archive/commits.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/archive/archive.h"
#include "worktree/sync/transfer.h"

#define SAVED_REFS "saved-refs"
#define COMMIT_LIST "commit-list"
/* Git puts a line "commit OID" before each. */
#define DESCRIPTION "--format=%at %s"

enum { LIST_LIMIT = 512 * 1024 * 1024 };

int commits_list_refs(const struct workspace *space, struct refs *refs, struct error *err)
{
	AUTO(refs) all = { 0 };
	AUTO(git) host = git_on_host(space->common_dir);

	if (refs_list(&host, space->durable, true, &all, err) < 0)
		return -1;
	/* A submodule's host side has an archive of its own. */
	VEC_EACH(ref, &all)
		if (!str_starts(ref->name + strlen(space->durable), WORKSPACE_HOST_SIDE))
			refs_add(refs, "", ref->name, &ref->oid);
	return 0;
}

static int write_pack(const struct workspace *space, const struct buf *revisions, struct error *err)
{
	auto_free char *path = path_join(space->archive, COMMITS_PACK);
	auto_close int pack = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	AUTO(git) host = git_on_host(space->common_dir);

	if (pack < 0)
		return err_sys(err, "cannot create '%s'", path);
	if (git_run(&host, err,
		    .args = ARGV("pack-objects", "--revs", "--quiet", "--stdout",
				 "--delta-base-offset", "--missing=allow-promisor"),
		    .input = revisions, .output_fd = &pack) < 0)
		return -1;
	return fsync(pack) < 0 ? err_sys(err, "cannot write '%s'", path) : 0;
}

static int write_list(const struct workspace *space, const struct buf *revisions, struct error *err)
{
	auto_free char *path = path_join(space->archive, COMMIT_LIST);
	auto_buf list = { 0 };
	auto_buf own = { 0 };
	AUTO(git) host = git_on_host(space->common_dir);

	if (git_run(&host, err,
		    .args = ARGV("rev-list", DESCRIPTION, "-n20", space->base_commit, "--"),
		    .out = &list) < 0 ||
	    (revisions->len && git_run(&host, err, .args = ARGV("rev-list", DESCRIPTION, "--stdin"),
				       .input = revisions, .out = &own) < 0))
		return -1;
	buf_add_str(&list, buf_str(&own));
	return fs_replace(AT_FDCWD, path, list.data, list.len, 0600, err);
}

int commits_archive(const struct workspace *space, struct error *err)
{
	auto_free char *path = path_join(space->archive, SAVED_REFS);
	auto_buf revisions = { 0 };
	AUTO(refs) saved = { 0 };

	if (commits_list_refs(space, &saved, err) < 0)
		return -1;
	VEC_EACH(ref, &saved)
		if (!str_eq(ref->oid.hex, space->base_commit))
			buf_format(&revisions, "%s\n", ref->oid.hex);
	if (revisions.len) {
		buf_format(&revisions, "^%s\n", space->base_commit);
		if (write_pack(space, &revisions, err) < 0)
			return -1;
	}
	return write_list(space, &revisions, err) < 0 ? -1 : refs_save(&saved, path, err);
}

int commits_load_refs(const struct workspace *space, struct refs *saved, struct error *err)
{
	auto_free char *path = path_join(space->archive, SAVED_REFS);

	return fs_exists(AT_FDCWD, path) ? refs_load(saved, path, err) : 0;
}

bool commits_were_rewritten(const struct workspace *space, const struct refs *now)
{
	auto_free char *path = path_join(space->archive, COMMIT_LIST);
	auto_buf list = { 0 };
	AUTO(git) host = git_on_host(space->common_dir);

	if (fs_read(AT_FDCWD, path, LIST_LIMIT, &list, NULL) < 0)
		return false;
	VEC_EACH(ref, now) {
		auto_free char *heading = str_format("commit %s\n", ref->oid.hex);
		auto_buf out = { 0 };

		if (!strstr(list.data, heading) &&
		    git_run(&host, NULL,
			    .args = ARGV("rev-list", DESCRIPTION, "-n1", ref->oid.hex, "--"),
			    .out = &out) == 0 &&
		    str_starts(buf_str(&out), heading) && strstr(list.data, strchr(out.data, '\n')))
			return true;
	}
	return false;
}

static bool has_base(const struct workspace *space, const struct git *host)
{
	auto_free char *revision = str_format("%s^{commit}", space->base_commit);
	struct oid base;

	return git_resolve(host, revision, &base, NULL) == 0 && oid_is_set(&base);
}

bool commits_fit(const struct workspace *space, const char *common_dir)
{
	AUTO(git) host = git_on_host(common_dir);

	return fs_has(space->archive, SAVED_REFS) && fs_is_dir(AT_FDCWD, common_dir) &&
	       has_base(space, &host);
}

static int return_objects(const struct workspace *space, const struct git *host,
			  const struct oids *wants, struct error *err)
{
	auto_free char *path = path_join(space->archive, COMMITS_PACK);
	AUTO(oids) base = { 0 };

	oid_parse(VEC_PUSH(&base), space->base_commit);
	if (!has_base(space, host)) {
		error_set(err, ERROR_FAILURE, "the repository '%s' lacks its base commit %s",
			  space->common_dir, space->base_commit);
		return err_hint(err, "Fetch that commit, or restore it in a clone that has it.");
	}
	if (transfer_check(host, wants, &base, NULL) == 0)
		return 0;
	auto_close int pack = open(path, O_RDONLY | O_CLOEXEC);
	if (pack < 0)
		return err_sys(err, "cannot read '%s'", path);
	return transfer_return(host, pack, wants, &base, err);
}

int commits_return(const struct workspace *space, const struct refs *saved, const struct refs *now,
		   bool *displaced, struct error *err)
{
	auto_buf transaction = { 0 };
	AUTO(oids) wants = { 0 };
	AUTO(git) host = git_on_host(space->common_dir);

	VEC_EACH(ref, saved) {
		const struct oid *held = refs_value(now, ref->name);
		auto_free char *kept = str_format("%skept/%s", space->durable, held->hex);

		if (oid_eq(held, &ref->oid))
			continue;
		oids_add(&wants, &ref->oid);
		refs_plan(&transaction, ref->name, held, &ref->oid);
		*displaced |= oid_is_set(held);
		if (oid_is_set(held) && !refs_find(now, kept) && !refs_find(saved, kept) &&
		    !strstr(transaction.data, kept))
			refs_plan(&transaction, kept, &(struct oid){ 0 }, held);
	}
	if (!wants.len)
		return 0;
	if (return_objects(space, &host, &wants, err) < 0)
		return -1;
	return refs_commit(&host, &transaction, "sessions: restore", err);
}

#define FOLLOWED "rewritten"

enum { TEXT_LIMIT = 512 * 1024 * 1024 };

struct rewrite {
	struct walker walker;
	const struct refs *saved, *now;
};

/* Put the new name in place of each old one. False if the rewrite has done away with one. */
static bool translate_line(const struct rewrite *rewrite, char *line, size_t len)
{
	VEC_EACH(ref, rewrite->saved) {
		const struct oid *now = refs_value(rewrite->now, ref->name);
		size_t width = strlen(ref->oid.hex);

		for (char *at = line; oid_is_set(now) && (at = memmem(at, len - (size_t)(at - line),
								      ref->oid.hex, width));
		     at += width)
			memcpy(at, now->hex, width);
	}
	VEC_EACH(ref, rewrite->saved)
		if (!refs_find(rewrite->now, ref->name) && str_starts(line, ref->oid.hex))
			return false;
	return true;
}

static int translate_file(const struct rewrite *rewrite, int dir, const char *name,
			  struct error *err)
{
	auto_buf before = { 0 };
	auto_buf after = { 0 };

	if (!fs_exists(dir, name))
		return 0;
	if (fs_read_beneath(dir, name, TEXT_LIMIT, &before, err) < 0)
		return -1;
	for (size_t at = 0, len = 0; at < before.len; at += len) {
		char *line = before.data + at;
		const char *end = memchr(line, '\n', before.len - at);

		len = end ? (size_t)(end - line) + 1 : before.len - at;
		if (translate_line(rewrite, line, len) || str_eq(name, "HEAD"))
			buf_add(&after, line, len);
	}
	return fs_replace(dir, name, after.data, after.len, 0666, err);
}

/* A reflog would lead back to the old commits. The stash's is the list of its entries. */
static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	const struct rewrite *rewrite = CONTAINER_OF(self, struct rewrite, walker);
	bool logged = str_starts(entry->path, "logs/") || strstr(entry->path, "/logs/");
	int outcome = 0;

	if (S_ISDIR(entry->stat.stx_mode))
		return str_eq(entry->path, "modules") ? WALK_SKIP : WALK_ON;
	if (!str_eq(entry->path, "logs/refs/stash") &&
	    (logged || str_in(entry->name, ARGV("ORIG_HEAD", "FETCH_HEAD"))))
		outcome = erase(entry->dir_fd, entry->name, err);
	else if (logged || str_ends(entry->name, "HEAD") || str_starts(entry->path, "rebase-") ||
		 str_starts(entry->path, "sequencer/"))
		outcome = translate_file(rewrite, entry->dir_fd, entry->name, err);
	return outcome < 0 ? WALK_FAIL : WALK_ON;
}

/* Named after its inode, which no other pack there has, and which a second try finds again. */
static int keep_old_pack(int archive, int dir, struct error *err)
{
	struct stat st;

	if (fstatat(archive, COMMITS_PACK, &st, 0) < 0)
		return errno == ENOENT ? 0 : err_sys(err, "cannot read '" COMMITS_PACK "'");
	auto_free char *name = str_format(REWRITTEN_OLD_PACKS "/%ju.pack", (uintmax_t)st.st_ino);
	if (fs_mkdirs(dir, REWRITTEN_OLD_PACKS, 0700, err) < 0)
		return -1;
	if (linkat(archive, COMMITS_PACK, dir, name, 0) < 0 && errno != EEXIST)
		return err_sys(err, "cannot keep the old commits in '%s'", name);
	return fs_sync_dir(dir, REWRITTEN_OLD_PACKS, err);
}

int rewritten_follow(const struct workspace *space, const struct refs *saved,
		     const struct refs *now, const char *const *git_dirs, struct error *err)
{
	struct rewrite rewrite = { { .visit = visit }, saved, now };
	auto_close int archive = fs_open_dir(AT_FDCWD, space->archive, err);
	auto_close int dir = archive < 0 ? -1 : fs_open_dir(AT_FDCWD, space->dir, err);

	if (dir < 0 || keep_old_pack(archive, dir, err) < 0 ||
	    fs_replace(archive, FOLLOWED, "", 0, 0600, err) < 0 ||
	    translate_file(&rewrite, archive, ARCHIVE_REFS, err) < 0 ||
	    translate_file(&rewrite, archive, ARCHIVE_HOST_REFS, err) < 0 ||
	    translate_file(&rewrite, dir, "agreed", err) < 0 ||
	    translate_file(&rewrite, dir, "record", err) < 0)
		return -1;
	for (; *git_dirs; git_dirs++) {
		auto_close int top = fs_open_dir(AT_FDCWD, *git_dirs, NULL);

		if (top >= 0 && walk(top, &rewrite.walker, err) < 0)
			return -1;
	}
	return 0;
}

bool rewritten_was_followed(const struct workspace *space)
{
	return fs_has(space->archive, FOLLOWED);
}

static bool is_present(const struct git *git, const char *blob)
{
	bool present = false;

	return git_run(git, NULL, .args = ARGV("cat-file", "-e", blob), .yes = &present) == 0 &&
	       present;
}

int rewritten_move_index(const struct git *git, const struct strv *changed, const char *folder,
			 struct error *err)
{
	auto_buf entries = { 0 };
	auto_buf out = { 0 };
	size_t offset = 0;

	if (git_run(git, err,
		    .args = ARGV("diff-index", "--cached", "--raw", "--no-renames", "-z",
				 "--ignore-submodules=none", "HEAD", "--"),
		    .out = &out) < 0)
		return -1;
	/* ":MODE MODE BLOB BLOB STATUS", of HEAD and then of the index, and then the path. */
	for (const char *line; (line = buf_next_record(&out, &offset));) {
		const char *path = buf_next_record(&out, &offset);
		auto_strv fields = { 0 };

		strv_split(&fields, line + 1, ' ');
		if (!path || fields.len != 5)
			return err_set(err, "git reported a malformed difference");
		auto_free char *from_top = path_join(folder, path);
		bool has_blob =
			strchr("AMT", *fields.items[4]) && !str_eq(fields.items[1], "160000");
		if (strv_search(changed, from_top) &&
		    (!has_blob || is_present(git, fields.items[3])))
			continue;
		buf_format(&entries, "%s %s\t", fields.items[0], fields.items[2]);
		buf_add_record(&entries, path);
	}
	return git_run(git, err, .args = ARGV("update-index", "-z", "--index-info"),
		       .input = &entries);
}

#include "worktree/checkpoint/as_committed.h"

#include <string.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/str.h"
#include "worktree/git/hash.h"
#include "worktree/git/listing.h"

static const struct index_entry *find_unchanged(const struct index *record,
						const struct entry *file)
{
	const struct index_entry *then = index_find(record, file->path);

	return then && file->stat.ctime_sec < record->written_at.tv_sec &&
			       memcmp(&then->stat, &file->stat, sizeof(file->stat)) == 0
		       ? then
		       : NULL;
}

/* Git leaves CRLF alone in a file whose blob has it, so it is shown the blobs that there are. */
static void format_tracked(const struct vault *vault, const struct captured_repo *repo,
			   const struct strv *paths, struct buf *lines)
{
	VEC_EACH(path, paths) {
		const struct entry *tracked = entries_find(&repo->index, *path);

		if (tracked && tracked->mode != MODE_GITLINK) {
			buf_format(lines, "%o %s\t", tracked->mode,
				   hash_to_oid(tracked->hash, vault->hash_bytes).hex);
			buf_add_record(lines, *path);
		}
	}
}

static int ask_git(struct capture *capture, const struct captured_repo *repo,
		   const struct strv *paths, struct index *answer, struct error *err)
{
	const struct vault *vault = &capture->vault;
	auto_buf tracked = { 0 };
	auto_buf names = { 0 };
	AUTO(oids) blobs = { 0 };
	AUTO(git) git = { 0 };

	if (capture_rules_git(capture, repo, &git, err) < 0)
		return -1;
	if (vault->space->direct) {
		auto_free char *hosts = path_join(vault->space->common_dir, "objects");
		auto_free char *own = path_join(vault->dir, "objects");

		strv_set_env(&git.env, "GIT_ALTERNATE_OBJECT_DIRECTORIES", hosts);
		strv_set_env(&git.env, "GIT_OBJECT_DIRECTORY",
			     vault->space->confined ? "/tmp" : own);
	}
	format_tracked(vault, repo, paths, &tracked);
	strv_to_records(paths, &names);
	if (git_run(&git, err, .args = ARGV("read-tree", "--empty")) < 0 ||
	    git_run(&git, err, .args = ARGV("update-index", "-z", "--index-info"),
		    .input = &tracked) < 0 ||
	    git_run(&git, err,
		    .args = ARGV("-c", "core.safecrlf=false", "-c", "core.fsync=none",
				 "update-index", "--add", "--remove", "--replace", "-z", "--stdin"),
		    .input = &names) < 0 ||
	    listing_of_index(&git, vault->hash_bytes, answer, err) < 0)
		return confined_git_explain_stall(&capture->rules, err);
	VEC_EACH(entry, answer)
		*VEC_PUSH(&blobs) = hash_to_oid(entry->hash, vault->hash_bytes);
	if (vault_keep_missing(vault, &blobs, err) < 0 ||
	    vault_copy_objects(vault, &git, &vault->git, &blobs, &(struct oids){ 0 }, err) < 0)
		return -1;
	return fs_has(capture->rules_dir, "lfs") ? erase_below(capture->rules_dir, ARGV("lfs"), err)
						 : 0;
}

static bool may_convert(const struct capture *capture, const struct captured_repo *repo)
{
	enum { CONFIG_LIMIT = 1024 * 1024 };
	auto_free char *path = path_join(capture->rules_dir, "config");
	auto_buf config = { 0 };

	VEC_EACH(file, &repo->files)
		if (str_eq(path_basename(file->path), ".gitattributes"))
			return true;
	return !capture->vault.space->confined || fs_has(capture->rules_dir, "info/attributes") ||
	       fs_read(AT_FDCWD, path, CONFIG_LIMIT, &config, NULL) < 0 ||
	       strstr(buf_str(&config), "autocrlf") || strstr(config.data, "attributesfile") ||
	       fs_exists(AT_FDCWD, "/etc/gitattributes");
}

/* Bytes that equal the index's blob speak for themselves. For the others, git is asked once. */
static int add_files(struct capture *capture, const struct captured_repo *repo,
		     struct entries *list, struct error *err)
{
	const struct vault *vault = &capture->vault;
	auto_free char *cache =
		str_format("clean-%zu", repo->submodule ? repo->submodule->number : 0);
	bool converts = may_convert(capture, repo);
	AUTO(entries) converted = { 0 };
	AUTO(index) before = { 0 };
	AUTO(index) answer = { 0 };
	auto_strv asked = { 0 };

	vault_load_cache(vault, cache, &before);
	VEC_EACH(file, &repo->files)
		if (converts && file->mode != MODE_LINK &&
		    !entry_same(file, entries_find(&repo->index, file->path)) &&
		    !find_unchanged(&before, file))
			strv_add(&asked, file->path);
	if (asked.len && ask_git(capture, repo, &asked, &answer, err) < 0)
		return -1;
	VEC_EACH(file, &repo->files) {
		const struct index_entry *clean = index_find(&answer, file->path);

		if (!clean && !entry_same(file, entries_find(&repo->index, file->path)))
			clean = find_unchanged(&before, file);
		entries_add(list, file->path, file->mode, clean ? clean->hash : file->hash,
			    vault->hash_bytes);
		if (clean)
			entries_add(&converted, file->path, file->mode, clean->hash,
				    vault->hash_bytes)
				->stat = file->stat;
	}
	if (asked.len)
		vault_save_cache(vault, cache, &converted, repo->read_at);
	return 0;
}

int as_committed(struct capture *capture, size_t place, struct oid *tree, struct error *err)
{
	const struct captured_repo *repo = &capture->repos.items[place];
	AUTO(entries) list = { 0 };

	if (add_files(capture, repo, &list, err) < 0)
		return -1;
	VEC_EACH(entry, &repo->index) {
		if (entries_find(&repo->files, entry->path))
			continue;
		auto_free char *path = str_format("%s%s", repo->prefix, entry->path);
		const struct repo_state *inner = tree_state_find(&capture->state, path);
		auto_buf head = { 0 };
		if (inner && oid_is_set(&inner->head.oid))
			hash_from_oid(&inner->head.oid, &head);
		if ((entry->mode == MODE_GITLINK && fs_is_dir(repo->top, entry->path)) ||
		    strv_search(&repo->sparse, entry->path) ||
		    strv_search(&capture->state.left_out, path))
			entries_add(&list, entry->path, entry->mode,
				    head.len ? (uint8_t *)head.data : entry->hash,
				    capture->vault.hash_bytes);
	}
	entries_sort(&list);
	return vault_write_tree(&capture->vault, &list, tree, err);
}

#include "worktree/checkpoint/vault.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/git/gitconfig.h"
#include "worktree/git/hash.h"
#include "worktree/git/index_write.h"
#include "worktree/git/listing.h"
#include "worktree/private/submodule.h"

#define KNOWN "known"
#define ALTERNATES "objects/info/alternates"
#define QUICK "-c", "core.fsync=objects", "-c", "core.fsyncMethod=batch", "-c", "core.compression=1"

enum { RECORD_LIMIT = 64 * 1024 * 1024, BATCH_BYTES = 64 * 1024 * 1024 };

static void add_alternate(struct buf *list, const char *holder, char separator)
{
	auto_free char *objects = path_join(holder, "objects");

	gitconfig_quote(list, objects, strlen(objects));
	buf_add_char(list, separator);
}

/* The pool is another after a restore, and the store may move. */
static int borrow_objects(const struct workspace *space, int dir, struct error *err)
{
	AUTO(submodules) submodules = { 0 };
	auto_buf wanted = { 0 };
	auto_buf found = { 0 };

	add_alternate(&wanted, space->direct ? space->common_dir : space->pool, '\n');
	submodules_load(space, &submodules, NULL);
	VEC_EACH(submodule, &submodules)
		add_alternate(&wanted, submodule->sides->pool, '\n');
	if (fs_read(dir, ALTERNATES, RECORD_LIMIT, &found, NULL) == 0 &&
	    str_eq(found.data, wanted.data))
		return 0;
	return fs_replace(dir, ALTERNATES, wanted.data, wanted.len, 0600, err);
}

static int make(const struct vault *vault, int dir, struct error *err)
{
	static const char head[] = "ref: refs/heads/none\n";
	auto_free char *config = str_format("[core]\nrepositoryformatversion = 1\nbare = true\n%s",
					    vault->hash_bytes == OID_SHA1_HEX / 2
						    ? ""
						    : "[extensions]\nobjectformat = sha256\n");

	if (fs_mkdirs(dir, "objects/info", 0700, err) < 0 ||
	    fs_mkdirs(dir, "refs", 0700, err) < 0 ||
	    fs_replace(dir, "config", config, strlen(config), 0600, err) < 0)
		return -1;
	return fs_replace(dir, "HEAD", head, strlen(head), 0600, err);
}

int vault_open(struct vault *vault, const struct workspace *space, struct error *err)
{
	auto_free char *shallow = path_join(space->common_dir, "shallow");
	auto_buf known = { 0 };

	vault->space = space;
	vault->dir = path_join(space->dir, VAULT);
	vault->hash_bytes = strlen(space->base_commit) / 2;
	auto_close int dir = fs_mkdirs(AT_FDCWD, vault->dir, 0700, err) < 0
				     ? -1
				     : fs_open_dir(AT_FDCWD, vault->dir, err);
	if (dir < 0 || hash_load(err) < 0 ||
	    (!fs_exists(dir, "HEAD") && make(vault, dir, err) < 0) ||
	    borrow_objects(space, dir, err) < 0)
		return -1;
	vault->git = git_on_host(vault->dir);
	strv_set_all_env(&vault->git.env,
			 ARGV("GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
			      "GIT_ATTR_NOSYSTEM=1", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS",
			      "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS", "XDG_CONFIG_HOME=/dev/null"));
	if (fs_exists(AT_FDCWD, shallow))
		strv_set_env(&vault->git.env, "GIT_SHALLOW_FILE", shallow);
	fs_read(dir, KNOWN, RECORD_LIMIT, &known, NULL);
	oids_parse(&vault->known, buf_str(&known));
	return 0;
}

void vault_free(struct vault *vault)
{
	str_take(&vault->dir, NULL);
	git_free(&vault->git);
	oids_free(&vault->known);
}

void vault_reader(const struct vault *vault, const struct workspace *other, struct git *git)
{
	auto_free char *others = other ? path_join(other->dir, VAULT) : NULL;
	auto_buf list = { 0 };

	git->cwd = str_dup(vault->dir);
	strv_add_all(&git->env, strv_argv(&vault->git.env));
	if (others)
		add_alternate(&list, others, ':');
	add_alternate(&list, vault->space->common_dir, '\0');
	strv_set_env(&git->env, "GIT_ALTERNATE_OBJECT_DIRECTORIES", list.data);
}

bool vault_knows(const struct vault *vault, const struct oid *oid)
{
	VEC_EACH(known, &vault->known)
		if (oid_eq(known, oid))
			return true;
	return false;
}

void vault_remember(struct vault *vault, const struct oid *oid)
{
	auto_free char *path = path_join(vault->dir, KNOWN);
	auto_close int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);

	oids_add(&vault->known, oid);
	if (file >= 0)
		dprintf(file, "%s\n", oid->hex);
}

int vault_keep_missing(const struct vault *vault, struct oids *objects, struct error *err)
{
	auto_buf question = { 0 };
	auto_buf answer = { 0 };

	oids_sort(objects);
	oids_format(objects, "", &question);
	objects->len = 0;
	if (question.len &&
	    git_run(&vault->git, err, .args = ARGV("cat-file", "--batch-check=.", "--buffer"),
		    .input = &question, .out = &answer) < 0)
		return -1;
	oids_parse(objects, buf_str(&answer));
	return 0;
}

int vault_add_blob(const struct vault *vault, struct blob_batch *batch, const struct buf *content,
		   uint8_t *hash, struct error *err)
{
	struct hash sum;

	hash_start_object(&sum, vault->hash_bytes, "blob", content->len);
	hash_add(&sum, content->len ? content->data : "", content->len);
	hash_finish(&sum, hash);
	buf_format(&batch->stream, "blob\ndata %zu\n", content->len);
	if (content->len)
		buf_add(&batch->stream, content->data, content->len);
	return batch->stream.len < BATCH_BYTES ? 0 : vault_flush_blobs(vault, batch, err);
}

int vault_flush_blobs(const struct vault *vault, struct blob_batch *batch, struct error *err)
{
	if (batch->stream.len &&
	    git_run(&vault->git, err, .args = ARGV(QUICK, "fast-import", "--quiet", "--depth=0"),
		    .input = &batch->stream) < 0)
		return -1;
	buf_truncate(&batch->stream, 0);
	return 0;
}

void blob_batch_free(struct blob_batch *batch)
{
	buf_free(&batch->stream);
}

static int put_index(const struct index *index, const char *path, struct error *err)
{
	auto_buf file = { 0 };

	record_format(index, &file);
	unlink(path);
	return fs_create(AT_FDCWD, path, file.data, file.len, 0600, err);
}

int vault_write_tree(struct vault *vault, const struct entries *sorted, struct oid *tree,
		     struct error *err)
{
	auto_free char *path = path_join(vault->dir, "tree-index");
	auto_free char *lock = str_format("%s.lock", path);
	auto_free char *variable = str_format("GIT_INDEX_FILE=%s", path);
	AUTO(index) index = { 0 };
	auto_buf out = { 0 };

	entries_as_index(sorted, vault->hash_bytes, &index);
	const uint8_t *hash = index_tree_hash(&index);
	*tree = hash ? hash_to_oid(hash, vault->hash_bytes) : (struct oid){ 0 };
	if (hash && vault_knows(vault, tree))
		return 0;
	unlink(lock);
	int outcome = put_index(&index, path, err) < 0
			      ? -1
			      : git_run(&vault->git, err,
					.args = ARGV(QUICK, "write-tree", "--missing-ok"),
					.env = ARGV(variable), .out = &out);
	unlink(path);
	if (outcome < 0)
		return -1;
	if (!oid_parse(tree, buf_str(&out)))
		return err_set(err, "git wrote no tree");
	vault_remember(vault, tree);
	return 0;
}

int vault_read_tree(const struct vault *vault, const struct oid *tree, struct entries *sorted,
		    struct error *err)
{
	AUTO(index) index = { 0 };
	AUTO(git) reader = { 0 };

	vault_reader(vault, NULL, &reader);
	if (listing_of_tree(&reader, tree->hex, &index, err) < 0)
		return -1;
	VEC_EACH(entry, &index)
		entries_add(sorted, entry->path, entry->mode, entry->hash, index.hash_bytes);
	entries_sort(sorted);
	return 0;
}

int vault_commit(const struct vault *vault, const struct oid *tree, const struct oid *parent,
		 struct oid *commit, struct error *err)
{
	auto_buf text = { 0 };
	auto_buf out = { 0 };

	buf_format(&text, "tree %s\n", tree->hex);
	if (oid_is_set(parent))
		buf_format(&text, "parent %s\n", parent->hex);
	buf_add_str(
		&text,
		"author sessions <> 1 +0000\ncommitter sessions <> 1 +0000\n\nUncommitted work\n");
	if (git_run(&vault->git, err, .args = ARGV("hash-object", "-w", "-t", "commit", "--stdin"),
		    .input = &text, .out = &out) < 0)
		return -1;
	return oid_parse(commit, buf_str(&out)) ? 0 : err_set(err, "git wrote no commit");
}

/* Returns a file without a name, which holds the pack. */
static int make_pack(const struct vault *vault, const struct git *from, const struct oids *wants,
		     const struct oids *had, struct error *err)
{
	auto_free char *path = path_join(vault->dir, "moving.pack");
	auto_close int pack = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	auto_buf revisions = { 0 };

	if (pack < 0 || unlink(path) < 0)
		return err_sys(err, "cannot create '%s'", path);
	oids_format(wants, "", &revisions);
	oids_format(had, "^", &revisions);
	if (git_run(from, err,
		    .args = ARGV("pack-objects", "--revs", "--local", "--quiet", "--stdout",
				 "--missing=allow-any", "--delta-base-offset"),
		    .input = &revisions, .output_fd = &pack) < 0)
		return -1;
	return lseek(pack, 0, SEEK_SET) < 0 ? err_sys(err, "cannot read the pack")
					    : fd_steal(&pack);
}

int vault_copy_objects(const struct vault *vault, const struct git *from, const struct git *to,
		       const struct oids *wants, const struct oids *had, struct error *err)
{
	auto_close int pack = wants->len ? make_pack(vault, from, wants, had, err) : -1;

	if (pack < 0)
		return wants->len ? -1 : 0;
	return git_run(to, err, .args = ARGV(QUICK, "unpack-objects", "-q"), .input_fd = &pack);
}

void vault_drop_caches(const struct workspace *space)
{
	auto_free char *path = path_join(space->dir, VAULT);
	auto_close int dir = fs_open_dir(AT_FDCWD, path, NULL);
	auto_strv names = { 0 };

	if (dir >= 0)
		fs_list(dir, &names, NULL);
	VEC_EACH(name, &names)
		if (path_matches_any(*name, KNOWN " seen-* clean-* rules"))
			erase(dir, *name, NULL);
}

int vault_shrink(struct vault *vault, const struct oids *roots, struct error *err)
{
	auto_free char *path = path_join(vault->dir, "objects");
	auto_close int objects = fs_open_dir(AT_FDCWD, path, err);
	auto_close int pack =
		objects < 0 ? -1 : make_pack(vault, &vault->git, roots, &(struct oids){ 0 }, err);
	auto_strv names = { 0 };
	auto_buf out = { 0 };
	struct oid kept;

	vault_drop_caches(vault->space);
	vault->known.len = 0;
	if (pack < 0 || git_run(&vault->git, err, .args = ARGV("index-pack", "--stdin"),
				.input_fd = &pack, .out = &out) < 0)
		return -1;
	auto_close int packs = fs_open_dir(objects, "pack", err);
	if (packs < 0 || fs_sync_dir(objects, "pack", err) < 0 || fs_list(packs, &names, err) < 0)
		return -1;
	if (!oid_parse(&kept, str_or(str_after(buf_str(&out), "pack\t"), "")))
		return err_set(err, "git named no pack");
	VEC_EACH(name, &names)
		if (!strstr(*name, kept.hex))
			erase(packs, *name, NULL);
	strv_free(&names);
	fs_list(objects, &names, NULL);
	VEC_EACH(name, &names)
		if (strlen(*name) == 2)
			erase(objects, *name, NULL);
	return 0;
}

void vault_load_cache(const struct vault *vault, const char *name, struct index *index)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, vault->dir, NULL);

	if (dir >= 0 && index_read_named(index, dir, name, vault->hash_bytes, NULL) < 0)
		index_free(index);
}

/* With the time at which reading began, a file that changed meanwhile is read again. */
void vault_save_cache(const struct vault *vault, const char *name, const struct entries *sorted,
		      struct timespec read_at)
{
	auto_free char *fresh = path_join(vault->dir, "seen-next");
	auto_free char *path = path_join(vault->dir, name);
	AUTO(index) index = { 0 };

	entries_as_index(sorted, vault->hash_bytes, &index);
	if (put_index(&index, fresh, NULL) == 0 &&
	    utimensat(AT_FDCWD, fresh, (struct timespec[]){ read_at, read_at }, 0) == 0)
		rename(fresh, path);
}

#include "worktree/private/lfs.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/git/hash.h"
#include "worktree/git/listing.h"
#include "worktree/private/pool.h"

#define ARCHIVED_OBJECTS "lfs"

enum { CHUNK_BYTES = 128 * 1024 };

/* What a pointer says of a file. */
struct content {
	struct oid oid;
	uint64_t size;
};

struct saver {
	struct walker walker;
	const struct workspace *space;
	bool for_good;
	struct oids base_blobs; /* sorted; only for good */
};

static void saver_free(struct saver *saver)
{
	oids_free(&saver->base_blobs);
}

static bool is_object_name(const char *name)
{
	return strlen(name) == OID_SHA256_HEX && !name[strspn(name, "0123456789abcdef")];
}

char *lfs_object_path(const char *common_dir, const char *name)
{
	return str_format("%s/" LFS_OBJECTS "/%.2s/%.2s/%s", common_dir, name, name + 2, name);
}

static const char *session_id(const struct workspace *space)
{
	return path_basename(workspace_session(space)->dir);
}

static char *pins_path(const struct workspace *space)
{
	return str_format("%s/lfs/sessions/%s", space->common_dir, session_id(space));
}

static int read_content(int fd, struct content *content, struct error *err)
{
	auto_free char *chunk = mem_resize(NULL, CHUNK_BYTES, 1);
	uint8_t sum[SHA256_DIGEST_SIZE];
	struct hash hash;
	ssize_t got = 0;

	if (hash_load(err) < 0)
		return -1;
	hash_start(&hash, sizeof(sum));
	for (content->size = 0; (got = read(fd, chunk, CHUNK_BYTES)) > 0;
	     content->size += (size_t)got)
		hash_add(&hash, chunk, (size_t)got);
	if (got < 0)
		return err_sys(err, "cannot read it");
	hash_finish(&hash, sum);
	content->oid = hash_to_oid(sum, sizeof(sum));
	return 0;
}

static int check_object(const char *path, const char *name, struct error *err)
{
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct content content;

	if (fd < 0 || fsync(fd) < 0)
		return err_sys(err, "cannot read '%s'", path);
	if (read_content(fd, &content, err) < 0)
		return -1;
	return str_eq(content.oid.hex, name) ? 0
					     : err_set(err, "its content does not match its name");
}

/* The copy is checked, since the original may change at any moment. */
static int copy_object(const char *from, const char *to, const char *writer, struct error *err)
{
	auto_free char *partial = str_format("%s-%s.tmp", to, writer);
	auto_free char *folder = path_dirname(to);

	unlink(partial);
	if (fs_mkdirs(AT_FDCWD, folder, 0777, err) < 0 ||
	    fs_copy(AT_FDCWD, from, AT_FDCWD, partial, err) < 0)
		return -1;
	int outcome = chmod(partial, 0644) < 0 ? err_sys(err, "cannot write '%s'", to)
					       : check_object(partial, path_basename(to), err);
	if (outcome == 0 && rename(partial, to) < 0)
		outcome = err_sys(err, "cannot write '%s'", to);
	unlink(partial);
	return outcome;
}

int lfs_take(const char *common_dir, const char *name, int source, const char *writer,
	     struct error *err)
{
	auto_free char *opened = str_format("/proc/self/fd/%d", source);
	auto_free char *path = lfs_object_path(common_dir, name);

	return copy_object(opened, path, writer, err);
}

/* Between two places on the host. A copy, where the object is another user's or too far away. */
static int link_object(const struct workspace *space, const char *from, const char *to,
		       struct error *err)
{
	auto_free char *folder = path_dirname(to);

	if (fs_mkdirs(AT_FDCWD, folder, 0777, err) < 0)
		return -1;
	return link(from, to) == 0 || errno == EEXIST
		       ? 0
		       : copy_object(from, to, session_id(space), err);
}

int lfs_pin(const struct workspace *space, const char *name, struct error *err)
{
	auto_free char *object = lfs_object_path(space->common_dir, name);
	auto_free char *pins = pins_path(space);
	auto_free char *pinned = path_join(pins, name);

	if (fs_exists(AT_FDCWD, pinned))
		return 0;
	if (check_object(object, name, err) < 0)
		return err_wrap(err, "cannot rely on '%s'", object);
	return link_object(space, object, pinned, err);
}

int lfs_flush_pins(const struct workspace *space, struct error *err)
{
	auto_free char *pins = pins_path(space);

	return fs_exists(AT_FDCWD, pins) ? fs_sync_dir(AT_FDCWD, pins, err) : 0;
}

static int save_object(const struct workspace *space, const struct walk_entry *entry,
		       struct error *err)
{
	auto_free char *path = lfs_object_path(space->common_dir, entry->name);

	if (fs_exists(AT_FDCWD, path))
		return 0;
	auto_close int source = fs_open_beneath(entry->dir_fd, entry->name, O_RDONLY, err);
	if (source < 0)
		return -1;
	return lfs_take(space->common_dir, entry->name, source, session_id(space), err);
}

static char *pointer_to(const struct content *content)
{
	return str_format("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %llu\n",
			  content->oid.hex, (unsigned long long)content->size);
}

/* The filter is the agent's to define, so its word is not taken. */
static bool is_pointer_to(const uint8_t *blob, size_t hash_bytes, const struct content *content)
{
	auto_free char *pointer = pointer_to(content);

	return hash_text_is_blob(pointer, strlen(pointer), blob, hash_bytes);
}

static int list_base(struct saver *saver, struct error *err)
{
	AUTO(index) files = { 0 };
	AUTO(git) host = git_on_host(saver->space->common_dir);

	if (hash_load(err) < 0 ||
	    listing_of_tree(&host, saver->space->base_commit, &files, err) < 0)
		return -1;
	VEC_EACH(file, &files)
		*VEC_PUSH(&saver->base_blobs) = hash_to_oid(file->hash, files.hash_bytes);
	oids_sort(&saver->base_blobs);
	return 0;
}

static int archive_unless_in_base(const struct saver *saver, const struct walk_entry *entry,
				  struct error *err)
{
	const struct workspace *space = saver->space;
	struct content content = { .size = entry->stat.stx_size };
	size_t hash_bytes = strlen(space->base_commit) / 2;
	uint8_t raw[INDEX_MAX_HASH_BYTES];
	struct hash hash;

	oid_parse(&content.oid, entry->name);
	auto_free char *pointer = pointer_to(&content);
	hash_start_object(&hash, hash_bytes, "blob", strlen(pointer));
	hash_add(&hash, pointer, strlen(pointer));
	hash_finish(&hash, raw);
	struct oid blob = hash_to_oid(raw, hash_bytes);
	if (oids_search(&saver->base_blobs, &blob))
		return 0;
	auto_free char *object = lfs_object_path(space->common_dir, entry->name);
	auto_free char *archived =
		str_format("%s/" ARCHIVED_OBJECTS "/%s", space->archive, entry->name);
	return link_object(space, object, archived, err);
}

static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	const struct saver *saver = CONTAINER_OF(self, struct saver, walker);

	if (!S_ISREG(entry->stat.stx_mode) || !is_object_name(entry->name))
		return WALK_ON;
	if (save_object(saver->space, entry, err) < 0 ||
	    (saver->for_good && (lfs_pin(saver->space, entry->name, err) < 0 ||
				 archive_unless_in_base(saver, entry, err) < 0)))
		return err_wrap(err, "cannot save the LFS object %s", entry->name);
	return WALK_ON;
}

static int save_all(const struct confined_git *confined, bool for_good, struct error *err)
{
	auto_close int git_dir = fs_open_dir(AT_FDCWD, confined->place.private_git_dir, err);
	AUTO(saver)
	saver = { .walker.visit = visit, .space = confined->space, .for_good = for_good };

	if (git_dir < 0)
		return -1;
	auto_close int objects = fs_open_beneath(git_dir, LFS_OBJECTS, O_DIRECTORY, NULL);
	if (objects < 0)
		return errno == ENOENT ? 0 : err_sys(err, "cannot read the session's LFS objects");
	return for_good && list_base(&saver, err) < 0 ? -1 : walk(objects, &saver.walker, err);
}

int lfs_save(const struct confined_git *confined, struct error *err)
{
	return save_all(confined, false, err);
}

int lfs_save_for_good(const struct confined_git *confined, struct error *err)
{
	return save_all(confined, true, err) < 0 ? -1 : lfs_flush_pins(confined->space, err);
}

bool lfs_points_to(const uint8_t *blob, size_t hash_bytes, int fd, struct oid *object)
{
	struct content content;

	if (lseek(fd, 0, SEEK_SET) < 0 || read_content(fd, &content, NULL) < 0)
		return false;
	*object = content.oid;
	return is_pointer_to(blob, hash_bytes, &content);
}

static int revive_from(const struct workspace *space, const char *folder, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, folder, NULL);
	auto_strv names = { 0 };

	if (dir >= 0 && fs_list(dir, &names, err) < 0)
		return -1;
	VEC_EACH(name, &names) {
		if (!is_object_name(*name))
			continue;
		auto_free char *kept = path_join(folder, *name);
		auto_free char *object = lfs_object_path(space->common_dir, *name);
		if (!fs_exists(AT_FDCWD, object) && link_object(space, kept, object, err) < 0)
			return err_wrap(err, "cannot put the LFS object %s back", *name);
	}
	return 0;
}

int lfs_revive(const struct workspace *space, struct error *err)
{
	auto_free char *archived = path_join(space->archive, ARCHIVED_OBJECTS);
	auto_free char *pins = pins_path(space);

	return revive_from(space, pins, err) < 0 ? -1 : revive_from(space, archived, err);
}

int lfs_unpin(const struct workspace *space, struct error *err)
{
	auto_free char *pins = pins_path(space);
	auto_free char *all = path_dirname(pins);

	if (!fs_exists(AT_FDCWD, pins))
		return 0;
	auto_close int dir = fs_open_dir(AT_FDCWD, all, err);
	return dir < 0 ? -1 : erase(dir, path_basename(pins), err);
}

int lfs_provide(const struct workspace *space, const struct repo *repo, struct error *err)
{
	auto_strv remotes = { 0 };
	AUTO(git) git = { 0 };
	bool used = false;

	repo_git_for_remotes(repo, &git);
	/* The filter is often set up for all repositories. */
	if (git_run(&git, err,
		    .args = ARGV("grep", "--quiet", "-F", "filter=lfs", space->base_commit, "--",
				 ":(top,glob)**/.gitattributes"),
		    .yes = &used) < 0 ||
	    repo_remote_names(repo->common_dir, &remotes, err) < 0)
		return -1;
	if (!used)
		return 0;
	const char *remote =
		remotes.len && !strv_has(&remotes, "origin") ? *remotes.items : "origin";
	if (git_run(&git, err, .args = ARGV("lfs", "fetch", "--", remote, space->base_commit),
		    .timeout_ms = PROC_NO_TIMEOUT) < 0)
		return -1;
	return pool_top_up(space->pool, space->common_dir, err);
}

int lfs_explain(const struct git_settings *host, bool downloaded, struct error *err)
{
	if (!strstr(str_or(err->message, ""), "Error downloading object"))
		return -1;
	if (git_settings_get(host, "lfs.storage")) {
		error_set(err, ERROR_FAILURE, "sessions find no LFS objects in lfs.storage");
		return err_hint(err, "Unset it, and make .git/lfs a symbolic link to that folder.");
	}
	if (downloaded)
		return -1;
	error_set(err, ERROR_FAILURE, "the repository lacks some of the LFS objects of the base");
	return err_hint(err, "Add --fetch to download them.");
}

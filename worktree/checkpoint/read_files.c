#include "worktree/checkpoint/read_files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/parallel.h"
#include "base/secrets.h"
#include "base/str.h"
#include "worktree/checkout/written.h"
#include "worktree/git/hash.h"
#include "worktree/git/listing.h"
#include "worktree/private/lfs.h"

#define POINTER_START "version https://git-lfs.github.com/spec/v1\noid sha256:"

enum { BATCH_PATHS = 128, CHUNK_BYTES = 32 * 1024 };

enum finding {
	FOUND_NOTHING,
	FOUND_KNOWN,   /* the vault has its blob */
	FOUND_NEW,     /* it has been hashed, and the vault may lack its blob */
	FOUND_MASKED,  /* and taken to be as the index has it */
	FOUND_UNSAVED, /* changed, but too large, secret, unreadable, or a repository */
};

struct file {
	enum finding finding;
	struct entry entry; /* which borrows its path */
	char *pointer;
	bool is_large;
};

struct reader {
	struct parallel job;
	struct capture *capture;
	struct captured_repo *repo;
	const struct strv *paths;
	struct index seen, written;
	bool uses_lfs;
	struct file *files;
};

static void reader_free(struct reader *reader)
{
	for (size_t i = 0; reader->files && i < reader->paths->len; i++)
		free(reader->files[i].pointer);
	free(reader->files);
	index_free(&reader->seen);
	index_free(&reader->written);
}

int read_file_or_link(int top, const char *path, size_t limit, struct buf *content,
		      struct error *err)
{
	auto_free char *parent = path_dirname(path);
	auto_close int folder = fs_open_beneath(top, parent, O_PATH | O_DIRECTORY, err);
	auto_free char *text = folder < 0 ? NULL : fs_read_link(folder, path_basename(path));

	if (text)
		buf_add_str(content, text);
	return folder < 0
		       ? -1
		       : (text ? 0
			       : fs_read_beneath(folder, path_basename(path), limit, content, err));
}

int read_lfs_object(const struct workspace *space, const char *blob)
{
	const char *rest = str_after(blob, POINTER_START);
	struct oid name;

	if (space->direct || !rest || !oid_parse(&name, rest))
		return -1;
	auto_free char *path = lfs_object_path(space->pool, name.hex);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static void hash_text(const char *text, size_t hash_bytes, uint8_t *result)
{
	struct hash hash;

	hash_start_object(&hash, hash_bytes, "blob", strlen(text));
	hash_add(&hash, text, strlen(text));
	hash_finish(&hash, result);
}

static bool hash_regular(const struct reader *reader, int fd, uint64_t size, struct file *file)
{
	size_t hash_bytes = reader->capture->vault.hash_bytes;
	const struct entry *tracked = entries_find(&reader->repo->index, file->entry.path);
	uint8_t digest[SHA256_DIGEST_SIZE];
	char chunk[CHUNK_BYTES];
	struct hash blob;
	struct hash lfs;
	ssize_t got;

	hash_start_object(&blob, hash_bytes, "blob", size);
	hash_start(&lfs, sizeof(digest));
	while ((got = read(fd, chunk, sizeof(chunk))) > 0) {
		hash_add(&blob, chunk, (size_t)got);
		if (reader->uses_lfs)
			hash_add(&lfs, chunk, (size_t)got);
	}
	hash_finish(&blob, file->entry.hash);
	hash_finish(&lfs, digest);
	if (got < 0 || !reader->uses_lfs || !tracked || entry_same(tracked, &file->entry))
		return got == 0;
	auto_free char *pointer =
		str_format(POINTER_START "%s\nsize %llu\n", hash_to_oid(digest, sizeof(digest)).hex,
			   (unsigned long long)size);
	auto_close int object =
		read_lfs_object(capture_space(reader->capture, reader->repo), pointer);
	if (object >= 0) {
		hash_text(pointer, hash_bytes, file->entry.hash);
		file->pointer = STEAL(pointer);
	}
	return true;
}

static enum finding hash_afresh(const struct reader *reader, const struct statx *stat,
				struct file *file)
{
	const char *path = file->entry.path;
	auto_error failure = { 0 };
	auto_buf text = { 0 };

	file->is_large = stat->stx_size > CAPTURE_MAX_FILE_BYTES;
	if (file->is_large && !entries_find(&reader->repo->index, path))
		return FOUND_UNSAVED;
	if (S_ISLNK(stat->stx_mode)) {
		if (read_file_or_link(reader->repo->top, path, 0, &text, NULL) < 0)
			return FOUND_NOTHING;
		hash_text(buf_str(&text), reader->capture->vault.hash_bytes, file->entry.hash);
		return FOUND_NEW;
	}
	auto_close int fd = fs_open_beneath(reader->repo->top, path, O_RDONLY, &failure);
	if (fd < 0)
		return failure.errnum == EACCES ? FOUND_UNSAVED : FOUND_NOTHING;
	return hash_regular(reader, fd, stat->stx_size, file) ? FOUND_NEW : FOUND_UNSAVED;
}

static bool take_if_fresh(const struct index *record, const struct statx *stat, struct file *file)
{
	const struct index_entry *entry = index_find(record, file->entry.path);
	bool is_fresh = entry && index_entry_is_fresh(record, entry, stat);

	if (is_fresh)
		memcpy(file->entry.hash, entry->hash, record->hash_bytes);
	return is_fresh;
}

static enum finding examine(const struct reader *reader, struct file *file)
{
	const struct capture *capture = reader->capture;
	const char *path = file->entry.path;
	const char *name = path_basename(path);
	struct statx stat;

	if (str_ends(path, "/"))
		return FOUND_UNSAVED;
	if (statx(reader->repo->top, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &stat) < 0)
		return errno == EACCES ? FOUND_UNSAVED : FOUND_NOTHING;
	if (!S_ISREG(stat.stx_mode) && !S_ISLNK(stat.stx_mode))
		return FOUND_NOTHING;
	auto_free char *whole =
		capture->denied ? str_format("%s%s", reader->repo->prefix, path) : NULL;
	if (whole && capture->denied->holds(capture->denied, whole))
		return entries_find(&reader->repo->index, path) ? FOUND_MASKED : FOUND_UNSAVED;
	file->entry.mode = S_ISLNK(stat.stx_mode)
				   ? MODE_LINK
				   : (stat.stx_mode & S_IXUSR ? MODE_PROGRAM : MODE_FILE);
	file->entry.stat = index_stat_of(&stat);
	if (take_if_fresh(&reader->seen, &stat, file) ||
	    take_if_fresh(&reader->written, &stat, file))
		return FOUND_KNOWN;
	const struct entry *tracked = entries_find(&reader->repo->index, path);
	bool is_secret = capture->hides_secrets && secret_is_env_file(name) &&
			 !secret_is_env_template(name) && !index_find(&reader->written, path);
	if (!names_are_ordinary(path, S_ISLNK(stat.stx_mode)) || (is_secret && !tracked))
		return FOUND_UNSAVED;
	enum finding finding = hash_afresh(reader, &stat, file);
	/* The agent can put any name in its index, but not the right hash for a file that it cannot
	 * read. */
	return is_secret && finding == FOUND_NEW && !entry_same(tracked, &file->entry)
		       ? FOUND_UNSAVED
		       : finding;
}

static int examine_batch(struct parallel *job, size_t index, size_t worker UNUSED,
			 struct error *err UNUSED)
{
	const struct reader *reader = CONTAINER_OF(job, struct reader, job);

	for (size_t i = index * BATCH_PATHS;
	     i < (index + 1) * BATCH_PATHS && i < reader->paths->len; i++) {
		reader->files[i].entry.path = reader->paths->items[i];
		reader->files[i].finding = examine(reader, &reader->files[i]);
	}
	return 0;
}

/* The file is read a second time, and gets the name of the bytes that are stored. */
static int store(const struct reader *reader, struct blob_batch *batch, struct file *file,
		 struct error *err)
{
	auto_buf content = { 0 };

	if (file->pointer)
		buf_add_str(&content, file->pointer);
	else if (file->is_large || read_file_or_link(reader->repo->top, file->entry.path,
						     CAPTURE_MAX_FILE_BYTES, &content, NULL) < 0)
		file->finding = FOUND_UNSAVED;
	return file->finding == FOUND_UNSAVED ? 0
					      : vault_add_blob(&reader->capture->vault, batch,
							       &content, file->entry.hash, err);
}

static int store_new(const struct reader *reader, bool *any, struct error *err)
{
	const struct vault *vault = &reader->capture->vault;
	struct file *end = reader->files + reader->paths->len;
	AUTO(blob_batch) batch = { 0 };
	AUTO(oids) missing = { 0 };

	for (const struct file *file = reader->files; file < end; file++)
		if (file->finding == FOUND_NEW)
			*VEC_PUSH(&missing) = hash_to_oid(file->entry.hash, vault->hash_bytes);
	*any = missing.len;
	if (vault_keep_missing(vault, &missing, err) < 0)
		return -1;
	for (struct file *file = reader->files; missing.len && file < end; file++) {
		struct oid blob = file->finding == FOUND_NEW
					  ? hash_to_oid(file->entry.hash, vault->hash_bytes)
					  : (struct oid){ 0 };

		if (oid_is_set(&blob) && oids_search(&missing, &blob) &&
		    store(reader, &batch, file, err) < 0)
			return -1;
	}
	return vault_flush_blobs(vault, &batch, err);
}

int read_files(struct capture *capture, struct captured_repo *repo, const struct strv *paths,
	       struct error *err)
{
	const struct workspace *space = capture_space(capture, repo);
	AUTO(reader) reader = {
		.job.run = examine_batch, .capture = capture, .repo = repo, .paths = paths
	};
	auto_free char *cache =
		str_format("seen-%zu", repo->submodule ? repo->submodule->number : 0);
	bool has_news = false;

	clock_gettime(CLOCK_REALTIME_COARSE, &repo->read_at);
	reader.files = mem_alloc((paths->len + 1) * sizeof(*reader.files));
	reader.uses_lfs = !space->direct && fs_has_dir(space->pool, LFS_OBJECTS);
	vault_load_cache(&capture->vault, cache, &reader.seen);
	written_load(space, &reader.written);
	if (parallel_each(&reader.job, (paths->len + BATCH_PATHS - 1) / BATCH_PATHS, err) < 0 ||
	    store_new(&reader, &has_news, err) < 0)
		return -1;
	AUTO(entries) beyond_written = { 0 };
	for (const struct file *file = reader.files; file < reader.files + paths->len; file++) {
		const struct entry *entry = &file->entry;
		int len = (int)strlen(entry->path) - str_ends(entry->path, "/");

		if (file->finding == FOUND_KNOWN || file->finding == FOUND_NEW) {
			const struct index_entry *then = index_find(&reader.written, entry->path);

			entries_add(&repo->files, entry->path, entry->mode, entry->hash,
				    sizeof(entry->hash))
				->stat = entry->stat;
			if (has_news &&
			    (!then || memcmp(&then->stat, &entry->stat, sizeof(entry->stat)) != 0))
				entries_add(&beyond_written, entry->path, entry->mode, entry->hash,
					    sizeof(entry->hash))
					->stat = entry->stat;
		} else if (file->finding != FOUND_NOTHING) {
			strv_format(&capture->state.left_out, "%s%.*s", repo->prefix, len,
				    entry->path);
		}
		if (file->finding == FOUND_UNSAVED && file->is_large)
			strv_format(&capture->large, "%s%s", repo->prefix, entry->path);
		if (file->finding == FOUND_UNSAVED)
			strv_format(&capture->unread, "%s%.*s", repo->prefix, len, entry->path);
	}
	if (has_news)
		vault_save_cache(&capture->vault, cache, &beyond_written, repo->read_at);
	return 0;
}

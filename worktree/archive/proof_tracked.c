#include "worktree/archive/proof_tracked.h"

#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/parallel.h"
#include "base/path.h"
#include "worktree/archive/recipes.h"
#include "worktree/git/hash.h"
#include "worktree/git/listing.h"
#include "worktree/private/lfs.h"

enum sameness {
	SAME_NOT, /* it stays */
	SAME_BLOB,
	SAME_CRLF,
	SAME_LFS,
};

struct reading {
	const struct index_entry *entry;
	char *path; /* from the top of the session's tree */
	enum sameness sameness;
	struct oid object; /* for SAME_LFS */
	int64_t bytes;
};

/* The files of one repository that have to be read. */
struct readings {
	struct parallel job;
	struct reading *items;
	size_t len, cap;
	int tree;
	size_t hash_bytes;
	bool uses_lfs;
};

static void readings_free(struct readings *readings)
{
	VEC_EACH(reading, readings)
		free(reading->path);
	free(readings->items);
}

/* A blob holds no second name, no hole and no extended attribute. */
static bool is_more_than_bytes(int fd, const struct stat *st)
{
	char names[1024];
	ssize_t len = flistxattr(fd, names, sizeof(names));

	return st->st_nlink > 1 ||
	       (len > 0 && memmem(names, (size_t)len, "user.", strlen("user."))) ||
	       (st->st_size && lseek(fd, 0, SEEK_HOLE) < st->st_size);
}

static enum sameness compare_link(const struct readings *readings, const struct reading *reading)
{
	auto_close int fd =
		fs_open_beneath(readings->tree, reading->path, O_PATH | O_NOFOLLOW, NULL);
	auto_free char *target = fd < 0 ? NULL : fs_read_link(fd, "");

	return target && hash_text_is_blob(target, strlen(target), reading->entry->hash,
					   readings->hash_bytes)
		       ? SAME_BLOB
		       : SAME_NOT;
}

static enum sameness compare_file(const struct readings *readings, struct reading *reading)
{
	auto_close int fd = fs_open_beneath(readings->tree, reading->path, O_RDONLY, NULL);
	const uint8_t *blob = reading->entry->hash;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return SAME_NOT;
	reading->bytes = st.st_blocks * S_BLKSIZE;
	if (is_more_than_bytes(fd, &st) || ((st.st_mode ^ reading->entry->mode) & S_IXUSR))
		return SAME_NOT;
	if (hash_file_is_blob(fd, blob, readings->hash_bytes))
		return SAME_BLOB;
	if (readings->uses_lfs && lfs_points_to(blob, readings->hash_bytes, fd, &reading->object))
		return SAME_LFS;
	return recipe_crlf_fits(fd, blob, readings->hash_bytes) ? SAME_CRLF : SAME_NOT;
}

static int read_one(struct parallel *job, size_t index, UNUSED size_t worker,
		    UNUSED struct error *err)
{
	const struct readings *readings = CONTAINER_OF(job, struct readings, job);
	struct reading *reading = &readings->items[index];

	if (names_are_ordinary(reading->entry->path, S_ISLNK(reading->entry->mode)))
		reading->sameness = S_ISLNK(reading->entry->mode) ? compare_link(readings, reading)
								  : compare_file(readings, reading);
	return 0;
}

static void conclude(const struct workspace *space, enum proof_purpose purpose,
		     const struct reading *reading, struct drop_plan *plan)
{
	if (reading->sameness == SAME_NOT ||
	    (reading->sameness == SAME_LFS && purpose == PROOF_REMOVE &&
	     lfs_pin(space, reading->object.hex, NULL) < 0)) {
		plan->spared_bytes += reading->bytes;
		return;
	}
	strv_add(&plan->tracked, reading->path);
	if (reading->sameness == SAME_CRLF)
		recipe_add(&plan->recipes, RECIPE_CRLF, "", reading->path);
	if (reading->sameness == SAME_LFS)
		recipe_add(&plan->recipes, RECIPE_LFS, reading->object.hex, reading->path);
}

/* The session's repository or a submodule's, whose files are at `folder` in the tree. */
static int prove_repository(const struct proof_request *request,
			    const struct confined_git *confined, const char *folder, int tree,
			    struct drop_plan *plan, struct error *err)
{
	const struct tree_scan *scan = request->scan;
	bool glanced = !*folder && scan->index.len;
	AUTO(index) listed = { 0 };
	AUTO(readings)
	readings = { .job.run = read_one,
		     .tree = tree,
		     .hash_bytes = strlen(confined->space->base_commit) / 2,
		     .uses_lfs = fs_has(confined->space->common_dir, LFS_OBJECTS) };

	if (!glanced && listing_of_index(&confined->git, readings.hash_bytes, &listed, err) < 0)
		return -1;
	VEC_EACH(entry, glanced ? &scan->index : &listed) {
		/* A preview needs only the files that may have to stay. */
		if (glanced && request->purpose == PROOF_PREVIEW &&
		    !strv_search(&scan->touched, entry->path))
			continue;
		auto_free char *path = path_join(folder, entry->path);
		if (entry->stage || !(S_ISREG(entry->mode) || S_ISLNK(entry->mode)) ||
		    strv_search(&scan->status.changed, path) ||
		    strv_search(&scan->status.flagged, path))
			continue;
		if (glanced && !strv_search(&scan->touched, path))
			strv_add_owned(&plan->tracked, STEAL(path));
		else
			*VEC_PUSH(&readings) = (struct reading){ entry, .path = STEAL(path) };
	}
	if (readings.len && hash_load(err) < 0)
		return -1;
	parallel_each(&readings.job, readings.len, NULL);
	VEC_EACH(reading, &readings)
		conclude(confined->space, request->purpose, reading, plan);
	return request->purpose == PROOF_REMOVE ? lfs_flush_pins(confined->space, err) : 0;
}

int proof_tracked(const struct proof_request *request, struct drop_plan *plan, struct error *err)
{
	auto_close int tree = fs_open_dir(AT_FDCWD, request->confined->place.tree, err);

	if (tree < 0 || prove_repository(request, request->confined, "", tree, plan, err) < 0)
		return -1;
	VEC_EACH(part, &request->scan->parts) {
		AUTO(confined_git) inner = { 0 };

		confined_git_submodule(request->confined, part->submodule->sides, part->path,
				       &inner);
		if (prove_repository(request, &inner, part->path, tree, plan, err) < 0)
			return -1;
	}
	strv_sort(&plan->tracked);
	return 0;
}

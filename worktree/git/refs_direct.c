#include "worktree/git/refs_direct.h"

#include <errno.h>
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"

enum { REF_FILE_LIMIT = 4096 };

static const char *const all_refs[] = { "refs", NULL };

/* Without its line feed. NULL unless the file is there and holds one line. */
static char *read_line(int dir, const char *name, struct error *err)
{
	auto_buf text = { 0 };

	if (fs_read_beneath(dir, name, REF_FILE_LIMIT, &text, err) < 0 ||
	    strcspn(buf_str(&text), "\n") + 1 != text.len || !str_ends(text.data, "\n"))
		return NULL;
	buf_truncate(&text, text.len - 1);
	return buf_steal(&text);
}

static bool parse_value(struct oid *oid, const char *text, char end)
{
	const char *rest = oid_parse(oid, text);

	return rest && *rest == end && oid->hex[strspn(oid->hex, "0")];
}

/* The refs that one name stands for, as they are stored: a symbolic one has no value yet. */
struct listing {
	struct walker walker;
	const char *parent; /* of the name */
	struct refs loose;
	struct refs *found;
};

static void listing_free(struct listing *listing)
{
	refs_free(&listing->loose);
}

static enum walk_step add_loose(struct walker *self, const struct walk_entry *entry,
				struct error *err)
{
	struct listing *listing = CONTAINER_OF(self, struct listing, walker);

	if (str_ends(entry->name, ".lock"))
		return WALK_SKIP;
	if (S_ISDIR(entry->stat.stx_mode) && !entry->is_mount)
		return WALK_ON;
	auto_free char *line = read_line(entry->dir_fd, entry->name, NULL);
	struct ref *ref = VEC_PUSH(&listing->loose);
	ref->name = str_format("%s%s", listing->parent, entry->path);
	ref->target = str_dup(line ? str_after(line, "ref: ") : NULL);
	if (!line || !ref_name_valid(ref->name) ||
	    !(ref->target ? ref_name_valid(ref->target) : parse_value(&ref->oid, line, '\0')))
		return err_set(err, "'%s' is unusual", ref->name);
	return WALK_ON;
}

static bool list_loose(int dir, const char *name, struct listing *listing)
{
	auto_free char *parent = str_ndup(name, (size_t)(path_basename(name) - name));
	auto_error failure = { 0 };
	auto_close int folder = fs_open_beneath(dir, str_or(parent, "."), O_DIRECTORY, &failure);

	listing->walker = (struct walker){ .visit = add_loose, .types_only = true };
	listing->parent = parent;
	bool is_read =
		folder < 0 ? failure.errnum == ENOENT
			   : walk_named(folder, path_basename(name), &listing->walker, NULL) == 0;
	refs_sort(&listing->loose);
	return is_read;
}

static bool list_packed(int dir, const char *name, struct listing *listing)
{
	auto_free char *needle = str_format(" %s", name);
	auto_error failure = { 0 };
	auto_buf text = { 0 };

	if (fs_read_beneath(dir, "packed-refs", REFS_FILE_LIMIT, &text, &failure) < 0)
		return failure.errnum == ENOENT;
	if (!str_starts(buf_str(&text), "# pack-refs with:") || strlen(text.data) != text.len ||
	    text.data[text.len - 1] != '\n')
		return false;
	for (char *at = strchr(text.data, '\n'); (at = strstr(at, needle));) {
		const char *line = (char *)memrchr(text.data, '\n', (size_t)(at - text.data)) + 1;
		auto_free char *full = str_ndup(at + 1, strcspn(at + 1, "\n"));
		struct oid oid;

		if (!parse_value(&oid, line, ' ') || line + strlen(oid.hex) != at ||
		    !ref_name_valid(full))
			return false;
		if (path_within(full, name) && !refs_find(&listing->loose, full))
			refs_add(listing->found, "", full, &oid);
		at += strlen(full);
	}
	return true;
}

static bool list_named(int dir, const char *name, bool follows, struct refs *found);

/* Its value stays unset if it leads nowhere. False for a chain of them. */
static bool follow(int dir, struct ref *ref)
{
	AUTO(refs) targets = { 0 };
	bool is_read = list_named(dir, ref->target, false, &targets);

	refs_sort(&targets);
	ref->oid = *refs_value(&targets, ref->target);
	return is_read;
}

static bool list_named(int dir, const char *name, bool follows, struct refs *found)
{
	AUTO(listing) listing = { .found = found };

	/* In this order, as git does: packing writes a ref there before it deletes its file. */
	if (!list_loose(dir, name, &listing) || !list_packed(dir, name, &listing))
		return false;
	VEC_EACH(ref, &listing.loose) {
		if (ref->target && (!follows || !follow(dir, ref)))
			return false;
		if (oid_is_set(&ref->oid)) {
			*VEC_PUSH(found) = *ref;
			*ref = (struct ref){ 0 };
		}
	}
	return true;
}

bool refs_direct_try_list(const char *git_dir, const char *const *prefixes, struct refs *refs)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, NULL);
	AUTO(refs) found = { 0 };

	if (dir < 0 || !fs_is_dir(dir, "refs") || fs_exists(dir, "commondir") ||
	    fs_exists(dir, "reftable"))
		return false;
	for (prefixes = *prefixes ? prefixes : all_refs; *prefixes; prefixes++) {
		auto_free char *name =
			str_ndup(*prefixes, strlen(*prefixes) - str_ends(*prefixes, "/"));

		if (!(str_eq(name, "refs") || ref_name_valid(name)) ||
		    !list_named(dir, name, true, &found))
			return false;
	}
	refs_sort(&found);
	const char *last = NULL;
	VEC_EACH(ref, &found)
		if (!str_eq(ref->name, last)) {
			last = ref->name;
			*VEC_PUSH(refs) = *ref;
			*ref = (struct ref){ 0 };
		}
	refs_sort(refs);
	return true;
}

static bool read_branch(const char *common_dir, const char *branch, struct oid *oid)
{
	auto_close int common = fs_open_dir(AT_FDCWD, common_dir, NULL);
	auto_error failure = { 0 };
	AUTO(refs) packed = { 0 };

	if (common < 0 || !str_starts(branch, "refs/heads/") || !ref_name_valid(branch))
		return false;
	auto_free char *line = read_line(common, branch, &failure);
	if (line)
		return parse_value(oid, line, '\0');
	if (failure.errnum != ENOENT || !list_named(common, branch, false, &packed))
		return false;
	refs_sort(&packed);
	*oid = *refs_value(&packed, branch);
	return oid_is_set(oid);
}

bool refs_direct_has_head(int dir)
{
	auto_free char *line = read_line(dir, "HEAD", NULL);

	return line &&
	       (str_starts(line, "ref: refs/") || parse_value(&(struct oid){ 0 }, line, '\0'));
}

bool refs_direct_try_head(const char *common_dir, const char *git_dir, struct git_head *head)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, NULL);
	bool plain = dir >= 0 && (common_dir || !fs_exists(dir, "commondir"));
	auto_free char *line = plain ? read_line(dir, "HEAD", NULL) : NULL;
	const char *branch = line ? str_after(line, "ref: ") : NULL;

	if (!branch || !read_branch(str_or(common_dir, git_dir), branch, &head->oid))
		return false;
	str_set(&head->ref, branch);
	return true;
}

int refs_direct_head(const struct git *git, const char *git_dir, struct git_head *head,
		     struct error *err)
{
	return refs_direct_try_head(git->common_dir, git_dir, head) ? 0
								    : git_head_read(git, head, err);
}

int refs_direct_branch(const struct git *host, const char *branch, struct oid *oid,
		       struct error *err)
{
	return read_branch(host->common_dir, branch, oid) ? 0 : git_resolve(host, branch, oid, err);
}

bool refs_direct_head_names(int common, const char *head_file, char **branch)
{
	auto_free char *line = read_line(common, head_file, NULL);
	const char *named = line ? str_after(line, "ref: ") : NULL;
	auto_error failure = { 0 };
	struct oid oid;

	str_set(branch, named);
	if (!named)
		return line && parse_value(&oid, line, '\0');
	if (!ref_name_valid(named))
		return false;
	/* The branch must not be symbolic itself. A packed one never is. */
	auto_free char *value = read_line(common, named, &failure);
	return value ? parse_value(&oid, value, '\0') : failure.errnum == ENOENT;
}

#include "worktree/git/refs_changed.h"

#include <errno.h>
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"

enum { REF_FILE_LIMIT = 4096 };

/* Part of a text, with no terminator. */
struct span {
	const char *start;
	size_t len;
};

static struct span line_at(const char *start, const char *end)
{
	const char *feed = memchr(start, '\n', (size_t)(end - start));

	return (struct span){ start, (size_t)((feed ? feed : end) - start) };
}

/* The second word of a line; empty if there is none. */
static struct span name_in(struct span line)
{
	const char *end = line.start + line.len;
	const char *gap = memchr(line.start, ' ', line.len);
	const char *start = gap ? gap + 1 : end;
	const char *stop = memchr(start, ' ', (size_t)(end - start));

	return (struct span){ start, (size_t)((stop ? stop : end) - start) };
}

static int compare(struct span a, struct span b)
{
	int order = memcmp(a.start, b.start, a.len < b.len ? a.len : b.len);

	return order ? order : (a.len > b.len) - (a.len < b.len);
}

/* Empty if there is none. */
static struct span find_line(const struct buf *text, const char *name)
{
	const struct span wanted = { name, strlen(name) };

	for (size_t low = 0, high = text->len; low < high;) {
		const char *feed = memrchr(text->data + low, '\n', (high - low) / 2);
		size_t at = feed ? (size_t)(feed + 1 - text->data) : low;
		struct span line = line_at(text->data + at, text->data + text->len);
		int order = compare(name_in(line), wanted);

		if (!order)
			return line;
		if (order < 0)
			low = at + line.len + 1;
		else
			high = at;
	}
	return (struct span){ "", 0 };
}

bool refs_text_find(const struct buf *earlier, const char *name, struct oid *oid)
{
	*oid = (struct oid){ 0 };
	return oid_parse(oid, find_line(earlier, name).start);
}

struct comparison {
	struct walker walker;
	const struct buf *earlier; /* NULL to only list */
	const char *const *passed_over;
	struct strv loose;
	struct strv *changed;
	struct buf *values; /* may be NULL */
};

static void comparison_free(struct comparison *comparison)
{
	strv_free(&comparison->loose);
}

static bool says_the_same(const struct buf *earlier, struct buf *file, struct span line)
{
	auto_free char *target = str_dup(str_after(buf_str(file), "ref: "));

	/* Git lists no ref that leads nowhere. If its target has come since, that is the change. */
	if (!line.len && target && str_ends(target, "\n")) {
		target[strlen(target) - 1] = '\0';
		return !find_line(earlier, target).len;
	}
	const struct span name = name_in(line);
	const char *after = name.start + name.len;
	int rest = (int)(line.start + line.len - after);
	auto_free char *expected =
		rest ? str_format("ref:%.*s\n", rest, after)
		     : str_format("%.*s\n", (int)strcspn(line.start, " "), line.start);

	return line.len && file->len == strlen(expected) && str_eq(buf_str(file), expected);
}

static void add_change(struct comparison *comparison, const char *name, struct span value)
{
	strv_add(comparison->changed, name);
	if (!comparison->values)
		return;
	buf_format(comparison->values, "%s %zu ", name, value.len);
	buf_add(comparison->values, value.start, value.len);
}

static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	struct comparison *comparison = CONTAINER_OF(self, struct comparison, walker);
	auto_free char *name = path_join("refs", entry->path);
	auto_buf file = { 0 };

	if (str_ends(name, ".lock") ||
	    (comparison->passed_over && str_in(name, comparison->passed_over)))
		return WALK_SKIP;
	if (S_ISDIR(entry->stat.stx_mode) && !entry->is_mount)
		return WALK_ON;
	if (comparison->earlier) {
		if (fs_read_beneath(entry->dir_fd, entry->name, REF_FILE_LIMIT, &file, err) < 0)
			return WALK_FAIL;
		if (!says_the_same(comparison->earlier, &file,
				   find_line(comparison->earlier, name)))
			add_change(comparison, name, (struct span){ buf_str(&file), file.len });
	}
	strv_add(&comparison->loose, name);
	return WALK_SKIP;
}

static bool compare_loose(struct comparison *comparison, int dir)
{
	auto_close int refs = fs_open_beneath(dir, "refs", O_DIRECTORY, NULL);

	comparison->walker = (struct walker){ .visit = visit, .types_only = true };
	bool is_read = refs >= 0 && walk(refs, &comparison->walker, NULL) == 0;
	strv_sort(&comparison->loose);
	return is_read;
}

/* Unless a file of its own has spoken for it. */
static void add_packed(struct comparison *comparison, struct span line)
{
	const struct span span = name_in(line);
	auto_free char *name = str_ndup(span.start, span.len);

	for (const char *const *folder = comparison->passed_over; folder && *folder; folder++)
		if (path_within(name, *folder))
			return;
	if (!strv_search(&comparison->loose, name))
		add_change(comparison, name, line);
}

/* A line that is out of order finds no partner, and so counts as changed. */
static void compare_packed(struct comparison *comparison, struct buf *packed)
{
	const char *now = buf_str(packed);
	const char *now_end = now + packed->len;
	const char *then = str_or(comparison->earlier->data, "");
	const char *then_end = then + comparison->earlier->len;

	if (*now == '#')
		now += line_at(now, now_end).len + 1;
	while (now < now_end || then < then_end) {
		struct span new = now < now_end ? line_at(now, now_end) : (struct span){ "", 0 };
		struct span old =
			then < then_end ? line_at(then, then_end) : (struct span){ "", 0 };

		if (*new.start == '^') {
			now += new.len + 1;
		} else if (new.len && !compare(new, old)) {
			now += new.len + 1;
			then += old.len + 1;
		} else if (then >= then_end ||
			   (now < now_end && compare(name_in(new), name_in(old)) < 0)) {
			add_packed(comparison, new);
			now += new.len + 1;
		} else {
			add_packed(comparison, old);
			then += old.len + 1;
		}
	}
}

static bool compare_all(struct comparison *comparison, const char *git_dir)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, NULL);
	auto_error failure = { 0 };
	auto_buf packed = { 0 };

	/* In this order, as git does: packing writes a ref there before it deletes its file. */
	if (dir < 0 || fs_exists(dir, "commondir") || fs_exists(dir, "reftable") ||
	    !compare_loose(comparison, dir) ||
	    (fs_read_beneath(dir, "packed-refs", REFS_FILE_LIMIT, &packed, &failure) < 0 &&
	     failure.errnum != ENOENT))
		return false;
	compare_packed(comparison, &packed);
	strv_sort(comparison->changed);
	VEC_EACH(name, comparison->changed)
		if (!ref_name_valid(*name))
			return false;
	return true;
}

bool refs_changed_since(const char *git_dir, const struct buf *earlier,
			const char *const *passed_over, struct strv *names)
{
	AUTO(comparison)
	comparison = { .earlier = earlier, .passed_over = passed_over, .changed = names };

	return compare_all(&comparison, git_dir);
}

bool refs_describe_changes(const char *git_dir, const struct buf *earlier, struct buf *description)
{
	auto_strv names = { 0 };
	AUTO(comparison) comparison = { .earlier = earlier,
					.changed = &names,
					.values = description };

	return compare_all(&comparison, git_dir);
}

size_t refs_count_loose(const char *git_dir)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, NULL);
	AUTO(comparison) comparison = { 0 };

	compare_loose(&comparison, dir);
	return comparison.loose.len;
}

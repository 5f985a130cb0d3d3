#include "sandbox/mount.h"

#include <errno.h>
#include <linux/mount.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sandbox/namespace.h"

enum {
	INERT = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
	MEMORY_SHARE = 16,
	UNMOUNT_DETACH = 2, /* MNT_DETACH, whose header clashes with linux/mount.h */
};

struct builder {
	const struct plan *plan;
	int host; /* the old root */
	int root; /* the new one */
	/* Steps come by depth, so most share the last one's folder, which none has covered. */
	char *folder;
	int folder_fd;
	const char *filled;   /* a folder whose PLAN_FILE steps were done early, or NULL */
	const char *overlaid; /* the same, if the host's entries show through it too */
	/* Mounts that turn read-only once nothing more has to be made in them. */
	struct {
		int *items;
		size_t len, cap;
	} unsealed;
};

static void builder_free(struct builder *builder)
{
	VEC_EACH(fd, &builder->unsealed)
		fd_close(fd);
	free(builder->unsealed.items);
	free(builder->folder);
	fd_close(&builder->folder_fd);
	fd_close(&builder->host);
	fd_close(&builder->root);
}

static int set_attributes(int mount, unsigned flags, struct mount_attr attributes)
{
	return (int)syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | flags, &attributes,
			    sizeof(attributes));
}

static int attach(int mount, int point)
{
	return (int)syscall(SYS_move_mount, mount, "", point, "",
			    MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

/* A mount of a new file system, not yet attached. `options` alternates names and values. */
static int mount_new(const char *type, const char *const *options, unsigned attributes)
{
	auto_close int context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);

	if (context < 0)
		return -1;
	for (; options && *options; options += 2)
		if (syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, options[0], options[1], 0))
			return -1;
	if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, attributes);
}

/* A copy of the mounts at and below `path`, not yet attached. */
static int mount_copy(int root, const char *path, int flags, unsigned attributes)
{
	auto_close int source = fs_open_beneath(root, path + 1, O_PATH | flags, NULL);

	if (source < 0)
		return -1;
	auto_close int mount =
		(int)syscall(SYS_open_tree, source, "",
			     OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
	if (mount < 0 ||
	    set_attributes(mount, AT_RECURSIVE, (struct mount_attr){ .attr_set = attributes }) < 0)
		return -1;
	return fd_steal(&mount);
}

/* Left to itself, each may take half of the memory. */
static int mount_memory_folder(const struct plan *plan, const struct plan_step *step,
			       unsigned access)
{
	int64_t usual = sysconf(_SC_PHYS_PAGES) / MEMORY_SHARE * sysconf(_SC_PAGESIZE);
	auto_free char *size =
		str_format("%lld", (long long)(plan->memory_folder_bytes
						       ? MIN(plan->memory_folder_bytes, usual)
						       : usual));

	return mount_new("tmpfs",
			 ARGV("mode", str_or(step->source, access ? "0755" : "1777"),
			      access ? NULL : "size", size, "nr_inodes", "128k"),
			 INERT);
}

static int mount_for(const struct builder *builder, const struct plan_step *step)
{
	unsigned access = step->access == SANDBOX_READ ? MOUNT_ATTR_RDONLY : 0;

	switch (step->kind) {
	case PLAN_BIND:
		return mount_copy(builder->host, step->source, 0, INERT | access);
	case PLAN_DEVICE:
		return mount_copy(builder->host, step->source, 0, MOUNT_ATTR_NOSUID | access);
	case PLAN_PROTECT:
		return mount_copy(builder->root, step->target, 0, INERT | access);
	case PLAN_PIN:
		return mount_copy(builder->root, step->target, O_NOFOLLOW, INERT);
	case PLAN_MASK:
		return mount_copy(builder->host, "/dev/null", 0, INERT | access);
	case PLAN_EMPTY:
	case PLAN_COVER:
		return mount_memory_folder(builder->plan, step, access);
	case PLAN_PROC:
		return mount_new("proc", NULL, INERT | MOUNT_ATTR_NOEXEC | access);
	case PLAN_SYS:
		return mount_new("sysfs", NULL, INERT | MOUNT_ATTR_NOEXEC | access);
	case PLAN_PTS:
		return mount_new("devpts", ARGV("mode", "0620", "ptmxmode", "0666"),
				 MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);
	case PLAN_FILE:
	case PLAN_LINK:
	case PLAN_OVERLAY:
		break;
	}
	errno = EINVAL;
	return -1;
}

/* Open a folder in the new root. If it is missing, make it, with its parents. */
static int open_folder(int root, const char *path)
{
	int fd = fs_open_beneath(root, str_or(path + 1, "."), O_PATH, NULL);

	if (fd >= 0 || errno != ENOENT)
		return fd;
	auto_free char *above = path_dirname(path);
	auto_close int parent = open_folder(root, above);
	const char *name = path_basename(path);
	if (parent < 0 || (mkdirat(parent, name, 0755) < 0 && errno != EEXIST))
		return -1;
	return fs_open_beneath(parent, name, O_PATH, NULL);
}

/* The folder that holds `target`. It stays the builder's. */
static int folder_of(struct builder *builder, const char *target)
{
	auto_free char *above = path_dirname(target);

	if (builder->folder_fd < 0 || !str_eq(above, builder->folder)) {
		fd_close(&builder->folder_fd);
		str_set(&builder->folder, above);
		builder->folder_fd = open_folder(builder->root, above);
	}
	return builder->folder_fd;
}

static int apply_entry(struct builder *builder, const struct plan_step *step)
{
	int parent = folder_of(builder, step->target);
	const char *name = path_basename(step->target);

	if (parent < 0)
		return -1;
	if (step->kind == PLAN_LINK) {
		/* In the home it has been made beforehand. */
		auto_free char *text =
			step->origin || step->optional ? fs_read_link(parent, name) : NULL;

		return str_eq(text, step->source) ? 0 : symlinkat(step->source, parent, name);
	}
	return fs_create(parent, name, step->source, strlen(step->source), 0644, NULL);
}

static int seal(int mount)
{
	return set_attributes(mount, 0, (struct mount_attr){ .attr_set = MOUNT_ATTR_RDONLY });
}

static bool is_filled_later(const struct plan *plan, const struct plan_step *step)
{
	for (const struct plan_step *later = step + 1; later < plan->items + plan->len; later++)
		if (path_within(later->target, step->target))
			return true;
	return false;
}

/* Making a point for one of these would leave a placeholder among the host's files. */
static bool lies_over_host(const struct plan_step *step)
{
	return step->kind == PLAN_MASK || step->kind == PLAN_COVER || step->kind == PLAN_PIN ||
	       step->kind == PLAN_PROTECT;
}

static int open_point(struct builder *builder, const struct plan_step *step, mode_t type)
{
	const char *name = path_basename(step->target);

	if (lies_over_host(step))
		return fs_open_beneath(builder->root, step->target + 1,
				       O_PATH | (S_ISLNK(type) ? O_NOFOLLOW : 0), NULL);
	int parent = folder_of(builder, step->target);
	if (parent < 0)
		return -1;
	int made = S_ISDIR(type) ? mkdirat(parent, name, 0755)
				 : mknodat(parent, name, S_IFREG | 0644, 0);
	int cause = made < 0 ? errno : 0;
	/* A read-only network file system may not say that it exists. */
	int point = fs_open_beneath(parent, name, O_PATH, NULL);
	if (point < 0 && errno == ENOENT && cause)
		errno = cause;
	return point;
}

static int apply_mount(struct builder *builder, const struct plan_step *step)
{
	auto_close int mount = mount_for(builder, step);
	struct stat st;

	if (mount < 0 && step->optional && errno == (step->kind == PLAN_SYS ? EPERM : ENOENT))
		return 0;
	if (mount < 0 || fstat(mount, &st) < 0)
		return -1;
	auto_close int point = open_point(builder, step, st.st_mode);
	if (point < 0)
		return step->optional && errno == ENOENT ? 0 : -1;
	if (attach(mount, point) < 0)
		return -1;
	if ((step->kind != PLAN_EMPTY && step->kind != PLAN_COVER) || step->access != SANDBOX_READ)
		return 0;
	/* At once where possible: there may be more covers than we may have descriptors. */
	if (!is_filled_later(builder->plan, step))
		return seal(mount);
	*VEC_PUSH(&builder->unsealed) = fd_steal(&mount);
	return 0;
}

/* The kernel refuses if the host has mounts below the folder, as containers do in /etc. */
static int apply_overlay(struct builder *builder, const struct plan_step *step)
{
	/* Ours is found from the working folder, and the host's from the old root. */
	auto_free char *layers = str_format(".%s:%s", step->target, step->source);

	VEC_EACH(file, builder->plan)
		if (file->kind == PLAN_FILE && path_within(file->target, step->target) &&
		    apply_entry(builder, file) < 0)
			return -1;
	builder->filled = step->target;
	fd_close(&builder->folder_fd);
	auto_close int point = open_folder(builder->root, step->target);
	if (point < 0 || fchdir(builder->root) < 0)
		return -1;
	auto_close int mount =
		mount_new("overlay", ARGV("lowerdir", layers), INERT | MOUNT_ATTR_RDONLY);
	if (mount >= 0 && attach(mount, point) == 0)
		builder->overlaid = step->target;
	return 0;
}

static bool is_done_by_overlay(const struct builder *builder, const struct plan_step *step)
{
	if (step->kind == PLAN_FILE)
		return builder->filled && path_within(step->target, builder->filled);
	bool is_system = !step->origin &&
			 (step->kind == PLAN_LINK || (step->kind == PLAN_BIND && step->optional));
	return is_system && builder->overlaid && path_within(step->target, builder->overlaid);
}

static int apply_kind(struct builder *builder, const struct plan_step *step)
{
	if (step->kind == PLAN_OVERLAY)
		return apply_overlay(builder, step);
	if (step->kind == PLAN_FILE || step->kind == PLAN_LINK)
		return apply_entry(builder, step);
	return apply_mount(builder, step);
}

static int apply_step(struct builder *builder, const struct plan_step *step, struct error *err)
{
	if (is_done_by_overlay(builder, step) || apply_kind(builder, step) == 0)
		return 0;
	if (errno == ELOOP)
		return err_set(err, "cannot mount '%s': a symbolic link is in the way",
			       step->target);
	if (step->kind == PLAN_BIND && !str_eq(step->source, step->target))
		return err_sys(err, "cannot mount '%s' at '%s'", step->source, step->target);
	error_set_errno(err, "cannot mount '%s'", step->target);
	return step->kind == PLAN_PROC ? namespace_explain_refusal(err) : -1;
}

/* The new root is mounted over the old, which hides nothing: `host` still leads to every source. */
static int begin(struct builder *builder)
{
	builder->host = open("/", O_PATH | O_CLOEXEC);
	if (builder->host < 0 || set_attributes(builder->host, AT_RECURSIVE,
						(struct mount_attr){ .propagation = MS_PRIVATE }))
		return -1;
	builder->root = mount_new("tmpfs", ARGV("mode", "0755"), INERT);
	return builder->root < 0 ? -1 : attach(builder->root, builder->host);
}

static int finish(const struct builder *builder)
{
	VEC_EACH(mount, &builder->unsealed)
		if (seal(*mount) < 0)
			return -1;
	/* Pivoting onto "." stacks the old root on the new one, from where it is taken off. */
	if (seal(builder->root) < 0 || fchdir(builder->root) < 0 ||
	    syscall(SYS_pivot_root, ".", ".") < 0 || syscall(SYS_umount2, ".", UNMOUNT_DETACH) < 0)
		return -1;
	return chdir("/");
}

int mount_apply(const struct plan *plan, struct error *err)
{
	AUTO(builder) builder = { .plan = plan, .host = -1, .root = -1, .folder_fd = -1 };

	if (begin(&builder) < 0) {
		error_set_errno(err, "cannot mount an empty root");
		return namespace_explain_refusal(err);
	}
	VEC_EACH(step, plan)
		if (apply_step(&builder, step, err) < 0)
			return step->origin ? err_wrap(err, "%s", step->origin) : -1;
	return finish(&builder) < 0 ? err_sys(err, "cannot switch to the new root") : 0;
}

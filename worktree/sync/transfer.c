#include "worktree/sync/transfer.h"

#include <endian.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/checkout/partial.h"
#include "worktree/git/quarantine.h"

/* Below this, objects are stored loose, as git does: a pack for every commit would slow it. */
enum { PACK_WORTH_KEEPING = 100 };

/* A small transfer touches a few places all over the packs, and git would keep each of them mapped.
 */
#define FEW_WINDOWS "-c", "core.packedGitLimit=24m", "-c", "core.packedGitWindowSize=2m"

struct pack_header {
	char signature[4];
	uint32_t version;
	uint32_t objects;
};

/* Git's own check after a fetch. With --missing, a current git would accept an absent tip. */
int transfer_check(const struct git *host, const struct oids *wants, const struct oids *on_host,
		   struct error *err)
{
	auto_buf revisions = { 0 };

	oids_format(wants, "", &revisions);
	oids_format(on_host, "^", &revisions);
	return git_run(host, err,
		       .args = ARGV("rev-list", "--objects", "--exclude-promisor-objects",
				    "--quiet", "--stdin"),
		       .input = &revisions);
}

/*
 * The same proof, by packing all that is new. That reads each new object, but of the old trees only
 * those that differ, where rev-list reads them all.
 */
static int check_sparsely(const struct git *host, const struct oids *wants,
			  const struct oids *on_host, struct error *err)
{
	auto_close int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	auto_buf revisions = { 0 };

	oids_format(wants, "", &revisions);
	oids_format(on_host, "^", &revisions);
	return git_run(host, err,
		       .args = ARGV(FEW_WINDOWS, "pack-objects", "--revs", "--sparse", "--quiet",
				    "--stdout", "--exclude-promisor-objects",
				    "--no-use-bitmap-index", "--window=0", "--compression=0"),
		       .input = &revisions, .output_fd = &null);
}

/* A file with no name, so that no crash leaves it behind. */
static int open_spool(const struct workspace *space, struct error *err)
{
	auto_free char *path = str_format("%s/incoming.pack", space->dir);
	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd < 0)
		return err_sys(err, "cannot create '%s'", path);
	unlink(path);
	return fd;
}

static bool host_is_partial(const struct git *host)
{
	AUTO(git_settings) settings = { 0 };

	return git_settings_read(host, &settings, NULL) == 0 && partial_is_set_up(&settings);
}

/* Git writes objects before its last check can refuse them, so none goes straight to the host. */
static int receive_with(const struct git *host, const char *const *command, int pack,
			const struct oids *wants, const struct oids *on_host, struct error *err)
{
	auto_free char *objects = path_join(host->common_dir, "objects");
	bool is_small = on_host->len && str_in("unpack-objects", command);
	AUTO(quarantine) trial = { 0 };

	if (lseek(pack, 0, SEEK_SET) < 0)
		return err_sys(err, "cannot read the pack");
	if (quarantine_open(&trial, host->common_dir, objects, err) < 0 ||
	    git_run(&trial.git, err, .args = command, .input_fd = &pack) < 0 ||
	    (is_small ? check_sparsely : transfer_check)(&trial.git, wants, on_host, err) < 0)
		return -1;
	return quarantine_admit(&trial, err);
}

int transfer_receive(const struct git *host, int pack, const struct oids *wants,
		     const struct oids *on_host, struct error *err)
{
	const char *const *whole = ARGV("index-pack", "--stdin", "--strict");
	const char *const *loose = ARGV(FEW_WINDOWS, "unpack-objects", "-q", "--strict");
	struct pack_header header;

	if (pread(pack, &header, sizeof(header), 0) != sizeof(header))
		return err_set(err, "git made no pack");
	if (receive_with(host, be32toh(header.objects) < PACK_WORTH_KEEPING ? loose : whole, pack,
			 wants, on_host, err) == 0)
		return 0;
	if (!host_is_partial(host))
		return -1;
	/* --strict demands even promised objects. This checks each object, and not its links. */
	error_free(err);
	return receive_with(host, ARGV("index-pack", "--stdin", "--fsck-objects"), pack, wants,
			    on_host, err);
}

int transfer_return(const struct git *host, int pack, const struct oids *wants,
		    const struct oids *on_host, struct error *err)
{
	return receive_with(host, ARGV("index-pack", "--stdin"), pack, wants, on_host, err);
}

/* Returns the file that holds it. */
static int make_pack(const struct confined_git *confined, const struct buf *revisions,
		     bool with_pool, struct error *err)
{
	const char *promised =
		with_pool ? "--missing=allow-promisor" : "--exclude-promisor-objects";
	auto_close int pack = open_spool(confined->space, err);

	if (pack < 0 ||
	    git_run(&confined->git, err,
		    .args = ARGV("pack-objects", "--revs", "--quiet", "--stdout", promised,
				 "--delta-base-offset", with_pool ? "--no-local" : "--local"),
		    .input = revisions, .output_fd = &pack) < 0)
		return -1;
	return fd_steal(&pack);
}

static bool are_all_among(const struct oids *wants, const struct oids *on_host)
{
	AUTO(oids) sorted = { 0 };

	oids_add_all(&sorted, on_host);
	oids_sort(&sorted);
	VEC_EACH(want, wants)
		if (!oids_search(&sorted, want))
			return false;
	return true;
}

int transfer_objects(const struct confined_git *confined, const struct oids *wants,
		     const struct oids *on_host, const struct oids *shared, struct error *err)
{
	auto_buf revisions = { 0 };
	AUTO(git) host = git_on_host(confined->space->common_dir);

	if (are_all_among(wants, on_host) || transfer_check(&host, wants, on_host, NULL) == 0)
		return 0;
	oids_format(wants, "", &revisions);
	oids_format(shared, "^", &revisions);
	auto_close int own = make_pack(confined, &revisions, false, NULL);
	if (own >= 0 && transfer_receive(&host, own, wants, on_host, NULL) == 0)
		return 0;
	fd_close(&own);
	/* The session may build on what the host has since dropped, and only the pool still has. */
	auto_close int whole = make_pack(confined, &revisions, true, err);
	return whole < 0 ? -1 : transfer_receive(&host, whole, wants, on_host, err);
}

bool transfer_was_refused(const struct error *failure)
{
	return strstr(failure->message, "fsck error");
}

#include "worktree/transfer.h"

#include <endian.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"

/* Below this, objects are stored loose, as git does: a pack for every commit would slow it. */
enum {
	PACK_WORTH_KEEPING = 100
};

struct pack_header {
	char signature[4];
	uint32_t version;
	uint32_t objects;
};

int transfer_check(const struct git *host, const struct oids *wants, const struct oids *on_host,
		   struct error *err)
{
	auto_buf revisions = { 0 };

	oids_format(wants, "", &revisions);
	oids_format(on_host, "^", &revisions);
	return git_run(host, err,
		       .args = ARGV("rev-list", "--objects", "--missing=allow-promisor", "--quiet",
				    "--stdin"),
		       .input = &revisions);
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

int transfer_take_pack(const struct git *host, int pack, struct error *err)
{
	struct pack_header header;

	if (pread(pack, &header, sizeof(header), 0) != sizeof(header) || lseek(pack, 0, SEEK_SET))
		return err_set(err, "git made no pack");
	if (be32toh(header.objects) >= PACK_WORTH_KEEPING)
		return git_run(host, err, .args = ARGV("index-pack", "--strict", "--stdin"),
			       .input_fd = &pack);
	return git_run(host, err,
		       .args = ARGV("-c", "core.fsync=objects", "unpack-objects", "--strict", "-q"),
		       .input_fd = &pack);
}

static int send_pack(const struct view *view, const struct git *host, const struct buf *revisions,
		     bool with_pool, struct error *err)
{
	auto_close int pack = open_spool(view->space, err);

	if (pack < 0 ||
	    git_run(&view->git, err,
		    .args = ARGV("pack-objects", "--revs", "--quiet", "--stdout",
				 "--delta-base-offset", with_pool ? "--no-local" : "--local"),
		    .input = revisions, .output_fd = &pack) < 0)
		return -1;
	return transfer_take_pack(host, pack, err);
}

int transfer_objects(const struct view *view, const struct oids *wants, const struct oids *on_host,
		     const struct oids *shared, struct error *err)
{
	auto_buf revisions = { 0 };
	AUTO(git) host = { 0 };

	git_on_host(&host, view->space->common_dir);
	if (transfer_check(&host, wants, on_host, NULL) == 0)
		return 0;
	oids_format(wants, "", &revisions);
	oids_format(shared, "^", &revisions);
	if (send_pack(view, &host, &revisions, false, NULL) == 0 &&
	    transfer_check(&host, wants, on_host, NULL) == 0)
		return 0;
	/* The session may build on what the host has since dropped, and only the pool still has. */
	if (send_pack(view, &host, &revisions, true, err) < 0)
		return -1;
	return transfer_check(&host, wants, on_host, err);
}

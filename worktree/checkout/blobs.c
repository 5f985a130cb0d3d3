#include "worktree/checkout/blobs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/str.h"
#include "worktree/git/hash.h"

enum { PIPE_BYTES = 1024 * 1024 };

void blobs_want(struct blobs *blobs, const struct index *index, const struct index_entry *entry)
{
	struct oid oid = hash_to_oid(entry->hash, index->hash_bytes);

	buf_add_str(&blobs->wanted, oid.hex);
	buf_add_char(&blobs->wanted, '\n');
}

/* If git fails, the reader finds the stream cut short. The settings bound git's memory. */
static void *run_git(void *argument)
{
	struct blobs *blobs = argument;

	git_run(blobs->host, NULL,
		.args = ARGV("-c", "core.bigFileThreshold=1m", "-c", "core.packedGitWindowSize=8m",
			     "-c", "core.packedGitLimit=32m", "-c", "core.deltaBaseCacheLimit=16m",
			     "cat-file", "--batch=%(objecttype) %(objectsize)", "--buffer"),
		.input = &blobs->wanted, .output_fd = &blobs->git_output,
		.timeout_ms = PROC_NO_TIMEOUT);
	fd_close(&blobs->git_output);
	return NULL;
}

int blobs_open(struct blobs *blobs, const struct git *host, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot make a pipe");
	auto_close int ours = ends[0];
	auto_close int theirs = ends[1];
	fcntl(ours, F_SETPIPE_SZ, PIPE_BYTES);
	blobs->stream = fdopen(ours, "r");
	if (!blobs->stream)
		return err_sys(err, "cannot read from git");
	fd_steal(&ours);
	blobs->host = host;
	blobs->git_output = theirs;
	/* Not a task: on this thread, git would wait for ever for its reader. */
	if (pthread_create(&blobs->thread, NULL, run_git, blobs) != 0)
		return err_set(err, "cannot start a thread");
	fd_steal(&theirs);
	blobs->running = true;
	return 0;
}

int blobs_next(struct blobs *blobs, struct error *err)
{
	char header[sizeof("blob 18446744073709551615\n")];
	int64_t size = 0;
	int first = getc(blobs->stream);

	/* A line feed follows each blob. */
	if (first != '\n')
		ungetc(first, blobs->stream);
	if (!fgets(header, sizeof(header), blobs->stream) || !str_starts(header, "blob ") ||
	    !str_to_int(str_trim(header + strlen("blob ")), &size) || size < 0)
		return err_set(err, "a blob is missing or damaged");
	blobs->left = (uint64_t)size;
	return 0;
}

ssize_t blobs_read(struct blobs *blobs, char *chunk, size_t room, struct error *err)
{
	size_t len = blobs->left < room ? (size_t)blobs->left : room;

	if (fread(chunk, 1, len, blobs->stream) != len)
		return err_set(err, "a blob is cut short");
	blobs->left -= len;
	return (ssize_t)len;
}

void blobs_free(struct blobs *blobs)
{
	/* First, since that ends a git that has more to say. */
	if (blobs->stream)
		fclose(blobs->stream);
	if (blobs->running)
		pthread_join(blobs->thread, NULL);
	buf_free(&blobs->wanted);
	*blobs = (struct blobs){ 0 };
}

bool blobs_size_is(const struct git *host, const struct index *index,
		   const struct index_entry *entry, int64_t size)
{
	struct oid oid = hash_to_oid(entry->hash, index->hash_bytes);
	auto_free char *line = NULL;
	int64_t found = 0;

	return git_line(host, ARGV("cat-file", "-s", oid.hex), &line, NULL) == 0 && line &&
	       str_to_int(line, &found) && found == size;
}

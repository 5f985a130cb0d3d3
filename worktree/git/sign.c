#include "worktree/git/sign.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/git/gitconfig.h"

enum {
	SIGNATURE_LIMIT = 64 * 1024,
	PATIENCE_MS = 2 * 60 * 1000, /* for a passphrase, or a touch of the key */
};

/* From "NAME <EMAIL> TIME ZONE". */
static char *identity_of(const char *line, int64_t *time)
{
	const char *end = strchr(line, '>');

	*time = end ? strtoll(end + 1, NULL, 10) : 0;
	return end ? str_ndup(line, (size_t)(end + 1 - line)) : NULL;
}

static bool take_object(const char *line, const char *field, struct oids *objects)
{
	const char *name = str_after(str_or(line, ""), field);
	struct oid oid;

	if (!name || !str_eq(oid_parse(&oid, name), "") || !oid_is_set(&oid))
		return false;
	oids_add(objects, &oid);
	return true;
}

int unsigned_commit_parse(const char *text, struct unsigned_commit *commit, struct error *err)
{
	auto_free char *copy = str_dup(text);
	char *cursor = copy;
	const char *line = str_next(&cursor, '\n');

	if (!take_object(line, "tree ", &commit->objects))
		return err_set(err, "only commits are signed for a session, and no tag or push");
	do
		line = str_next(&cursor, '\n');
	while (take_object(line, "parent ", &commit->objects));
	const char *committer =
		line && str_starts(line, "author ")
			? str_after(str_or(str_next(&cursor, '\n'), ""), "committer ")
			: NULL;
	commit->committer = committer ? identity_of(committer, &commit->time) : NULL;
	/* A second line of one of these kinds would count for some readers, and not for us. */
	while (commit->committer && (line = str_next(&cursor, '\n')) && *line)
		if (*line != ' ' && !str_starts(line, "encoding ") &&
		    !str_starts(line, "mergetag "))
			return err_set(err, "the commit has a header that git does not write");
	return commit->committer ? 0 : err_set(err, "the commit is malformed");
}

void unsigned_commit_free(struct unsigned_commit *commit)
{
	oids_free(&commit->objects);
	str_take(&commit->committer, NULL);
}

int sign_committer(const struct git *host, char **committer, struct error *err)
{
	auto_free char *line = NULL;

	if (git_line(host, ARGV("var", "GIT_COMMITTER_IDENT"), &line, err) < 0)
		return -1;
	*committer = identity_of(str_or(line, ""), &(int64_t){ 0 });
	return *committer ? 0 : err_set(err, "git does not know who commits on the host");
}

static int run(const struct git *host, const char *const *argv, const char *input, struct buf *out,
	       struct error *err)
{
	AUTO(proc_result) result = { 0 };
	auto_buf bytes = { 0 };

	buf_add_str(&bytes, input);
	const struct proc_spec spec = { .argv = argv,
					.env = proc_environ(),
					.cwd = host->cwd,
					.input = &bytes,
					.timeout_ms = PATIENCE_MS,
					.output_limit = SIGNATURE_LIMIT };
	if (proc_run(&spec, &result, err) < 0)
		return -1;
	if (result.status != 0)
		return err_set(err, "%s ended with status %d: %s", argv[0], result.status,
			       str_trim(result.diagnostics.data));
	buf_add_str(out, result.out.data);
	return 0;
}

static char *expand(const char *path)
{
	return str_starts(path, "~/") && path_home() ? path_join(path_home(), path + 2)
						     : str_dup(path);
}

struct ssh_files {
	char *text, *signature, *key;
};

static void ssh_files_free(struct ssh_files *files)
{
	char *paths[] = { files->text, files->signature, files->key };

	for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
		unlink(paths[i]);
		free(paths[i]);
	}
}

/* Through files, as git does it: other signers than ssh-keygen expect just that. */
static int sign_with_ssh(const struct git *host, const struct git_settings *settings,
			 const char *scratch, const char *text, struct buf *signature,
			 struct error *err)
{
	const char *finder = git_settings_get(settings, "gpg.ssh.defaultkeycommand");
	auto_free char *program =
		expand(str_or(git_settings_get(settings, "gpg.ssh.program"), "ssh-keygen"));
	AUTO(ssh_files) files = { str_format("%s/signing-%d", scratch, gettid()),
				  str_format("%s/signing-%d.sig", scratch, gettid()),
				  str_format("%s/signing-%d.key", scratch, gettid()) };
	auto_buf key = { 0 };
	auto_buf out = { 0 };

	buf_add_str(&key, str_or(git_settings_get(settings, "user.signingkey"), ""));
	if (!key.len && finder && run(host, ARGV("/bin/sh", "-c", finder), "", &key, err) < 0)
		return -1;
	buf_truncate(&key, strcspn(buf_str(&key), "\n"));
	if (!key.len)
		return err_set(err, "set user.signingKey or gpg.ssh.defaultKeyCommand on the host");
	const char *literal =
		str_starts(key.data, "ssh-") ? key.data : str_after(key.data, "key::");
	auto_free char *key_file = literal ? str_dup(files.key) : expand(key.data);
	unlink(files.signature);
	if ((literal && fs_replace(AT_FDCWD, files.key, literal, strlen(literal), 0600, err) < 0) ||
	    fs_replace(AT_FDCWD, files.text, text, strlen(text), 0600, err) < 0 ||
	    run(host, ARGV(program, "-Y", "sign", "-n", "git", "-f", key_file, files.text), "",
		&out, err) < 0)
		return -1;
	return fs_read(AT_FDCWD, files.signature, SIGNATURE_LIMIT, signature, err);
}

int sign_text(const struct git *host, const char *scratch, const char *text, struct buf *signature,
	      struct error *err)
{
	AUTO(git_settings) settings = { 0 };
	auto_free char *committer = NULL;

	if (git_settings_read(host, &settings, err) < 0)
		return -1;
	const char *format = str_or(git_settings_get(&settings, "gpg.format"), "openpgp");
	if (str_eq(format, "ssh"))
		return sign_with_ssh(host, &settings, scratch, text, signature, err);
	const char *key = git_settings_get(&settings, "user.signingkey");
	const char *named =
		str_eq(format, "x509")
			? str_or(git_settings_get(&settings, "gpg.x509.program"), "gpgsm")
			: str_or(git_settings_get(&settings, "gpg.openpgp.program"),
				 git_settings_get(&settings, "gpg.program"));
	auto_free char *program = expand(str_or(named, "gpg"));
	if ((!key && sign_committer(host, &committer, err) < 0) ||
	    run(host, ARGV(program, "--status-fd=2", "-bsau", str_or(key, committer)), text,
		signature, err) < 0)
		return -1;
	return signature->len ? 0 : err_set(err, "%s wrote no signature", program);
}

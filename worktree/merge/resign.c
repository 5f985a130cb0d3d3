#include "worktree/merge/resign.h"

#include <string.h>

#include "base/str.h"
#include "worktree/git/gitconfig.h"
#include "worktree/git/sign.h"

struct signer {
	struct git host;
	const char *scratch;
	char *committer;
	struct oids old, new; /* each commit that has been rewritten, and what it is now */
};

static void signer_free(struct signer *signer)
{
	git_free(&signer->host);
	free(signer->committer);
	oids_free(&signer->old);
	oids_free(&signer->new);
}

static const struct oid *successor(const struct signer *signer, const char *name)
{
	for (size_t i = 0; name && i < signer->old.len; i++)
		if (str_eq(signer->old.items[i].hex, name))
			return &signer->new.items[i];
	return NULL;
}

struct header {
	struct buf text; /* with its new parents, and no signature */
	bool was_signed, has_moved, is_users;
};

static void header_free(struct header *header)
{
	buf_free(&header->text);
}

/* Leaves *rest at the message. */
static void read_header(const struct signer *signer, char **rest, struct header *header)
{
	bool in_signature = false;

	for (const char *line; (line = str_next(rest, '\n')) && *line;) {
		const struct oid *parent = successor(signer, str_after(line, "parent "));

		in_signature = str_starts(line, "gpgsig") || (in_signature && *line == ' ');
		header->was_signed |= in_signature;
		header->has_moved |= parent != NULL;
		header->is_users |=
			str_starts(str_or(str_after(line, "committer "), ""), signer->committer);
		if (!in_signature)
			buf_format(&header->text, "%s%s\n", parent ? "parent " : "",
				   parent ? parent->hex : line);
	}
}

static int add_signature(const struct signer *signer, const char *field, const char *message,
			 struct buf *header, struct error *err)
{
	auto_free char *text = str_format("%s\n%s", header->data, message);
	auto_buf signature = { 0 };

	if (sign_text(&signer->host, signer->scratch, text, &signature, err) < 0)
		return err_wrap(err, "cannot sign a commit");
	buf_add_str(header, field);
	for (char *rest = buf_str(&signature), *line; (line = str_next(&rest, '\n'));)
		buf_format(header, " %s\n", line);
	return 0;
}

static int sign_one(struct signer *signer, const struct oid *commit, struct error *err)
{
	const char *field = strlen(commit->hex) == OID_SHA1_HEX ? "gpgsig" : "gpgsig-sha256";
	AUTO(header) header = { 0 };
	auto_buf text = { 0 };
	auto_buf name = { 0 };

	if (git_run(&signer->host, err, .args = ARGV("cat-file", "commit", commit->hex),
		    .out = &text) < 0)
		return -1;
	char *message = buf_str(&text);
	read_header(signer, &message, &header);
	if (!header.has_moved && (header.was_signed || !header.is_users))
		return 0;
	if (header.is_users &&
	    add_signature(signer, field, str_or(message, ""), &header.text, err) < 0)
		return -1;
	buf_format(&header.text, "\n%s", str_or(message, ""));
	if (git_run(&signer->host, err,
		    .args = ARGV("hash-object", "-w", "-t", "commit", "--stdin"),
		    .input = &header.text, .out = &name) < 0)
		return -1;
	oids_add(&signer->old, commit);
	oids_parse(&signer->new, buf_str(&name));
	return signer->new.len == signer->old.len ? 0 : err_set(err, "git wrote no commit");
}

int resign(const struct workspace *space, const struct oid *base, const struct oid *settled,
	   struct oid *tip, struct error *err)
{
	AUTO(signer) signer = { .host = git_on_host(space->common_dir), .scratch = space->dir };
	AUTO(git_settings) settings = { 0 };
	AUTO(oids) commits = { 0 };
	auto_buf out = { 0 };

	if (git_settings_read(&signer.host, &settings, err) < 0)
		return -1;
	if (!git_setting_is_true(git_settings_get(&settings, "commit.gpgsign")))
		return 0;
	/* A relative path to a key or a program starts at the checkout. */
	str_set(&signer.host.cwd, space->checkout);
	if (sign_committer(&signer.host, &signer.committer, err) < 0 ||
	    git_run(&signer.host, err,
		    .args = ARGV("rev-list", "--reverse", "--topo-order", tip->hex, "--not",
				 base->hex, str_or(settled->hex, base->hex), "--"),
		    .out = &out) < 0)
		return -1;
	oids_parse(&commits, buf_str(&out));
	VEC_EACH(commit, &commits)
		if (sign_one(&signer, commit, err) < 0)
			return -1;
	const struct oid *signed_tip = successor(&signer, tip->hex);
	*tip = signed_tip ? *signed_tip : *tip;
	return 0;
}

#include "sessions/gateway/requests/signing.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "sessions/config/settings.h"
#include "sessions/gateway/audit.h"
#include "sessions/gateway/credentials/credentials.h"
#include "worktree/git/gitconfig.h"
#include "worktree/git/sign.h"
#include "worktree/private/confined_git.h"
#include "worktree/private/submodule.h"

enum {
	/* It leaves room for the rest of a message to the gateway. */
	MAX_COMMIT_BYTES = AGENT_SOCKET_MAX_BYTES - 1024,
	/* Git takes the time before it opens the editor, and once for all commits of a rebase. */
	MAX_AGE_SECONDS = 60 * 60,
	MAX_LEAD_SECONDS = 60,
};

/*
 * It stands in for ssh-keygen, whatever the user signs with: git takes any signature from that, and
 * shows its error, which older versions do not for gpg. Git also checks signatures with it.
 */
static const char script[] =
	"#!/bin/sh\n"
	"[ \"$2\" = sign ] || exec ssh-keygen \"$@\"\n"
	"for commit; do :; done\n"
	"exec " SANDBOX_BIN_DIR "/sessions " SIGNING_COMMAND " <\"$commit\" >\"$commit.sig\"\n";

static bool is_wanted(const struct session *session, const struct sandbox_settings *settings)
{
	return session->row.sandboxed && settings->sign_commits.on &&
	       fs_has(session->space.dir, WORKSPACE_SIGNS);
}

int signing_open(struct gateway *gateway, struct error *err)
{
	auto_buf config = { 0 };

	if (!is_wanted(gateway->session, &gateway->config->sandbox))
		return 0;
	gitconfig_format(&config, "commit.gpgsign", "true");
	gitconfig_format(&config, "gpg.format", "ssh");
	gitconfig_format(&config, "user.signingkey", "outside-the-sandbox");
	gitconfig_format(&config, "gpg.ssh.program", GATEWAY_INSIDE "/sign");
	if (fs_create(gateway->folder, "sign", script, strlen(script), 0700, err) < 0 ||
	    fs_create(gateway->folder, CREDENTIALS_SIGNING_CONFIG, config.data, config.len, 0600,
		      err) < 0)
		return err_wrap(err, "cannot set up the signing of commits");
	return 0;
}

static bool holds(const struct workspace *space, const struct unsigned_commit *commit)
{
	AUTO(confined_git) confined = { 0 };
	auto_buf question = { 0 };
	auto_buf expected = { 0 };
	auto_buf answer = { 0 };

	oids_format(&commit->objects, "", &question);
	VEC_EACH(object, &commit->objects)
		buf_add_str(&expected, object == commit->objects.items ? "tree\n" : "commit\n");
	return confined_git_open_bare(&confined, space, NULL) == 0 &&
	       git_run(&confined.git, NULL, .args = ARGV("cat-file", "--batch-check=%(objecttype)"),
		       .input = &question, .out = &answer) == 0 &&
	       str_eq(buf_str(&answer), buf_str(&expected));
}

/* The session's repository, or the submodule, that the commit belongs to. NULL if there is none. */
static const struct workspace *owner_of(const struct workspace *space,
					struct submodules *submodules,
					const struct unsigned_commit *commit)
{
	if (holds(space, commit))
		return space;
	submodules_load(space, submodules, NULL);
	VEC_EACH(submodule, submodules)
		if (holds(submodule->sides, commit))
			return submodule->sides;
	return NULL;
}

static int sign_if_own(const struct workspace *space, const char *text, struct buf *signature,
		       struct error *err)
{
	AUTO(unsigned_commit) commit = { 0 };
	AUTO(submodules) submodules = { 0 };
	auto_free char *user = NULL;

	if (unsigned_commit_parse(text, &commit, err) < 0)
		return -1;
	if (commit.time < time(NULL) - MAX_AGE_SECONDS ||
	    commit.time > time(NULL) + MAX_LEAD_SECONDS)
		return err_set(err, "only a commit from the last hour is signed");
	const struct workspace *owner = owner_of(space, &submodules, &commit);
	if (!owner)
		return err_set(err,
			       "the commit's tree or a parent is not in the session's repository");
	AUTO(git) host = git_on_host(owner->common_dir);
	if (sign_committer(&host, &user, err) < 0)
		return -1;
	if (!str_eq(user, commit.committer))
		return err_set(err, "only commits by %s are signed", user);
	/* A relative path to a key or a program starts at the checkout. */
	str_set(&host.cwd, space->checkout);
	return sign_text(&host, space->dir, text, signature, err);
}

static int sign_if_allowed(const struct agent_socket_call *call, struct buf *signature,
			   struct error *err)
{
	const struct gateway *gateway = call->gateway;
	AUTO(config) now = { 0 };

	/* The settings may have been tightened since the start. */
	if (session_settings(gateway->store, gateway->session, &now, err) < 0)
		return -1;
	if (!is_wanted(gateway->session, &now.sandbox))
		return err_set(err, "this session's commits are not signed: see "
				    "sandbox.credentials.signCommits");
	if (sign_if_own(&gateway->session->space, str_or(call->fields[0], ""), signature, err) < 0)
		return err_wrap(err, "cannot sign the commit");
	return 0;
}

int signing_serve(const struct agent_socket_call *call, struct error *err)
{
	const char *tree = str_or(str_after(str_or(call->fields[0], ""), "tree "), "");
	auto_free char *target = str_format("a commit with the tree %.*s",
					    (int)strspn(tree, "0123456789abcdef"), tree);
	auto_buf signature = { 0 };
	int result = sign_if_allowed(call, &signature, err);

	audit_record(&call->gateway->session->space, AUDIT_SIGNATURE, target, result == 0);
	if (result < 0)
		return -1;
	return wire_send(call->connection, AGENT_SOCKET_SIGNED, ARGV(buf_str(&signature)), NULL, 0,
			 err);
}

int signing_run(struct error *err)
{
	AUTO(wire_message) reply = { 0 };
	auto_buf text = { 0 };

	if (fs_read_fd(STDIN_FILENO, MAX_COMMIT_BYTES, &text, err) < 0)
		return err_wrap(err, "cannot sign a commit with so long a message");
	auto_close int connection = agent_socket_call(AGENT_SOCKET_SIGN, ARGV(buf_str(&text)), err);
	if (connection < 0 || agent_socket_receive(connection, &reply, err) < 0)
		return -1;
	if (reply.type != AGENT_SOCKET_SIGNED || !reply.fields.len)
		return err_set(err, "the gateway's answer is malformed");
	fputs(*reply.fields.items, stdout);
	return 0;
}

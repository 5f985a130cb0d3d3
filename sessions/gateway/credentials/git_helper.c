#include "sessions/gateway/credentials/git_helper.h"

#include <stdio.h>
#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/gateway/credentials/git_request.h"
#include "sessions/gateway/gateway.h"
#include "worktree/git/git.h"

struct helper {
	const char *remote;
	bool dry_run;
	bool names_format;  /* git wants to be told the hash function */
	struct strv wanted; /* the batch so far: objects to fetch, */
	struct strv pushes; /* or refspecs to push */
	struct git git;
};

static void helper_free(struct helper *helper)
{
	strv_free(&helper->wanted);
	strv_free(&helper->pushes);
	git_free(&helper->git);
}

/* `fields` follow the remote's name. Any lines of refs are added to `refs`. */
static int ask(const struct helper *helper, enum git_message type, const char *const *fields,
	       struct buf *refs, struct error *err)
{
	auto_close int folder = fs_open_dir(AT_FDCWD, GATEWAY_INSIDE, err);
	auto_close int socket = folder < 0 ? -1 : wire_connect(folder, GIT_SOCKET, err);
	AUTO(wire_message) reply = { 0 };
	auto_strv all = { 0 };

	if (socket < 0)
		return err_wrap(err, "cannot reach the session's gateway");
	strv_add(&all, helper->remote);
	strv_add_all(&all, fields);
	/* A gateway that has hung up may still have said why. */
	wire_send(socket, type, strv_argv(&all), NULL, 0, NULL);
	while (wire_receive(socket, &reply, err) == 0) {
		const char *text = str_or(*strv_argv(&reply.fields), "");

		if (reply.type == GIT_DONE)
			return 0;
		if (reply.type == GIT_REFUSED)
			return err_refuse(err, "%s", text);
		if (reply.type != GIT_REFS || !refs)
			return err_set(err, "on the host: %s", text);
		buf_add_str(refs, text);
	}
	return err_wrap(err, "the session's gateway gave no answer");
}

static int list(const struct helper *helper, enum git_message type, struct error *err)
{
	auto_free char *format = NULL;
	auto_buf refs = { 0 };

	if (ask(helper, type, NULL, &refs, err) < 0)
		return -1;
	if (helper->names_format &&
	    git_line(&helper->git, ARGV("rev-parse", "--show-object-format"), &format, NULL) == 0 &&
	    format)
		printf(":object-format %s\n", format);
	puts(buf_str(&refs));
	return 0;
}

static void set_option(struct helper *helper, char *value)
{
	const char *name = str_next(&value, ' ');
	/* Git checks a lease against the listing, and the gateway holds one of its own. */
	bool known = name && str_in(name, ARGV("dry-run", "object-format", "verbosity", "progress",
					       "cas", "force-if-includes"));

	if (str_eq(name, "dry-run"))
		helper->dry_run = str_eq(value, "true");
	if (str_eq(name, "object-format"))
		helper->names_format = true;
	puts(known ? "ok" : "unsupported");
}

static int fetch_wanted(struct helper *helper, struct error *err)
{
	int result = ask(helper, GIT_FETCH, strv_argv(&helper->wanted), NULL, err);

	strv_free(&helper->wanted);
	return result;
}

static int push_one(const struct helper *helper, const char *source, const char *ref,
		    struct error *err)
{
	struct oid commit = { 0 };

	if (*source && git_resolve(&helper->git, source, &commit, err) < 0)
		return -1;
	if (*source && !oid_is_set(&commit))
		return err_set(err, "'%s' names nothing", source);
	return ask(helper, helper->dry_run ? GIT_CHECK_PUSH : GIT_PUSH, ARGV(ref, commit.hex), NULL,
		   err);
}

static void advise(const struct helper *helper)
{
	auto_free char *remote = text_shell_word(helper->remote);

	fprintf(stderr,
		"sessions: a session pushes only its own branches, and overwrites only its own "
		"last push.\n"
		"To push to a new branch: git push -u %s HEAD:refs/heads/NEW\n"
		"To ask for more: sessions request --outside --reason WHY -- git push ...\n",
		remote);
}

static void push_all(struct helper *helper)
{
	bool refused = false;

	VEC_EACH(refspec, &helper->pushes) {
		char *colon = strrchr(*refspec, ':');
		auto_error failure = { 0 };

		if (!colon)
			continue;
		*colon = '\0';
		if (push_one(helper, *refspec + (**refspec == '+'), colon + 1, &failure) == 0) {
			printf("ok %s\n", colon + 1);
			continue;
		}
		auto_free char *why = text_printable(failure.message);
		printf("error %s %s\n", colon + 1, why);
		refused = refused || failure.kind == ERROR_REFUSED;
	}
	if (refused)
		advise(helper);
	strv_free(&helper->pushes);
}

static int end_batch(struct helper *helper, struct error *err)
{
	if (helper->wanted.len && fetch_wanted(helper, err) < 0)
		return -1;
	push_all(helper);
	puts("");
	return 0;
}

static int want(struct helper *helper, const char *object, struct error *err)
{
	if (helper->wanted.len == GIT_MAX_WANTED && fetch_wanted(helper, err) < 0)
		return -1;
	strv_add(&helper->wanted, object);
	return 0;
}

static int obey(struct helper *helper, char *rest, struct error *err)
{
	const char *command = str_or(str_next(&rest, ' '), "");

	if (!*command)
		return end_batch(helper, err);
	if (str_eq(command, "list"))
		return list(helper, str_eq(rest, "for-push") ? GIT_LIST_FOR_PUSH : GIT_LIST, err);
	if (str_eq(command, "fetch"))
		return want(helper, str_or(str_next(&rest, ' '), ""), err);
	if (str_eq(command, "capabilities"))
		puts("fetch\npush\noption\nobject-format\n");
	else if (str_eq(command, "option"))
		set_option(helper, rest);
	else if (str_eq(command, "push"))
		strv_add(&helper->pushes, str_or(rest, ""));
	else
		return err_set(err, "git asked for '%s', which this helper does not offer",
			       command);
	return 0;
}

int git_helper_run(const char *remote, struct error *err)
{
	AUTO(helper) helper = { .remote = remote };
	auto_free char *line = NULL;
	size_t size = 0;

	/* With the GIT_DIR that git has set for its helper. */
	strv_add_all(&helper.git.env, proc_environ());
	while (getline(&line, &size, stdin) > 0) {
		line[strcspn(line, "\n")] = '\0';
		if (!*line && !helper.wanted.len && !helper.pushes.len)
			break;
		if (obey(&helper, line, err) < 0)
			return -1;
		fflush(stdout);
	}
	return 0;
}

#include "worktree/private/remote.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/flush.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "worktree/git/gitconfig.h"
#include "worktree/git/refs.h"
#include "worktree/private/confined_git.h"

enum { CONFIG_PATIENCE_MS = 3000, CONFIG_RETRY_MS = 20 };

int remote_flush_config(const struct git *host, struct error *err)
{
	auto_free char *path = path_join(host->common_dir, "config");

	return flush_path(path, err);
}

/* Git gives up at once on a locked config, and the user's own tools lock it too. */
static int edit_config(const struct git *host, const char *const *words, struct error *err)
{
	int64_t deadline = clock_ms() + CONFIG_PATIENCE_MS;

	while (gitconfig_edit(host, words, err) < 0) {
		if (clock_ms() > deadline)
			return -1;
		error_free(err);
		clock_sleep_ms(CONFIG_RETRY_MS);
	}
	return remote_flush_config(host, err);
}

static int read_url(const struct git *host, const struct workspace *space, char **url,
		    struct error *err)
{
	auto_free char *key = str_format("remote.%s.url", space->remote);

	return git_line(host, ARGV("config", "--local", "--get", key), url, err);
}

int remote_add(const struct workspace *space, struct error *err)
{
	auto_free char *self = path_self();
	auto_free char *word = text_shell_word(str_or(self, "sessions"));
	auto_free char *upload_pack = str_format("%s __upload-pack", word);
	auto_free char *refspec = str_format("+refs/heads/*:%s*", space->mirror);
	auto_free char *url = NULL;
	AUTO(git) host = { 0 };
	/* The URL is no repository, so nothing but our upload-pack can read anything through it. */
	const struct {
		const char *key, *value;
	} settings[] = {
		{ "url", space->dir },      { "uploadpack", upload_pack },
		{ "receivepack", "false" }, { "tagOpt", "--no-tags" },
		{ "skipFetchAll", "true" }, { "fetch", refspec },
	};

	host = git_on_host(space->common_dir);
	if (read_url(&host, space, &url, err) < 0)
		return -1;
	if (url && !str_eq(url, space->dir))
		return err_set(err, "the repository already has a remote called '%s'",
			       space->remote);
	for (size_t i = 0; i < ARRAY_LEN(settings); i++) {
		auto_free char *key = str_format("remote.%s.%s", space->remote, settings[i].key);

		if (edit_config(&host, ARGV("--replace-all", key, settings[i].value), err) < 0)
			return -1;
	}
	/* As with any remote, so that sandbox-NAME/BRANCH names a branch. */
	auto_free char *fetch = str_format("remote.%s.fetch", space->remote);
	auto_free char *tracking = str_format("+refs/heads/*:refs/remotes/%s/*", space->remote);
	return edit_config(&host, ARGV("--add", fetch, tracking), err);
}

int remote_remove(const struct workspace *space, bool with_refs, struct error *err)
{
	auto_free char *section = str_format("remote.%s", space->remote);
	auto_free char *url = NULL;
	AUTO(git) host = git_on_host(space->common_dir);

	if (read_url(&host, space, &url, err) < 0)
		return -1;
	if (!str_eq(url, space->dir))
		return 0;
	auto_free char *tracking = str_format("refs/remotes/%s/", space->remote);
	if (with_refs && refs_replace(&host, tracking, &(struct refs){ 0 }, err) < 0)
		return -1;
	return edit_config(&host, ARGV("--remove-section", section), err);
}

/* Undoes text_shell_word for the first word of a command. */
static char *first_word(const char *command)
{
	auto_buf word = { 0 };
	bool quoted = false;

	for (; *command && (quoted || *command != ' '); command++) {
		if (*command == '\'')
			quoted = !quoted;
		else if (!quoted && *command == '\\' && command[1])
			buf_add_char(&word, *++command);
		else
			buf_add_char(&word, *command);
	}
	return buf_steal(&word);
}

int remote_is_usable(const struct workspace *space, bool *usable, struct error *err)
{
	auto_free char *key = str_format("remote.%s.uploadpack", space->remote);
	auto_free char *command = NULL;
	auto_free char *url = NULL;
	AUTO(git) host = git_on_host(space->common_dir);

	if (read_url(&host, space, &url, err) < 0 ||
	    git_line(&host, ARGV("config", "--local", "--get", key), &command, err) < 0)
		return -1;
	auto_free char *program = first_word(str_or(command, ""));
	*usable = str_eq(url, space->dir) && access(program, X_OK) == 0;
	return 0;
}

int remote_serve(const struct workspace *space, struct error *err)
{
	auto_free char *protocol =
		str_format("GIT_PROTOCOL=%s", str_or(getenv("GIT_PROTOCOL"), ""));
	AUTO(confined_git) confined = { 0 };

	if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))
		return err_usage(err, "this command is for git: run `git fetch %s`", space->remote);
	if (confined_git_open(&confined, space, NULL, SANDBOX_READ, err) < 0)
		return -1;
	return git_run(
		&confined.git, err,
		.args = ARGV("upload-pack", "--strict", strv_get_env(&confined.git.env, "GIT_DIR")),
		.env = ARGV(protocol), .input_fd = &(int){ STDIN_FILENO },
		.output_fd = &(int){ STDOUT_FILENO }, .timeout_ms = PROC_NO_TIMEOUT);
}

/* Reads git's settings, and writes them as a config file holds them. */
#pragma once

#include "worktree/git/git.h"

struct git_setting {
	char *key; /* section and name in lower case, as git lists them */
	char *value;
	bool global; /* it comes from the user's own files, and holds in every repository */
};

struct git_settings {
	struct git_setting *items;
	size_t len, cap;
};

/* Every setting, in the order in which git reads them, includes resolved. */
int git_settings_read(const struct git *git, struct git_settings *settings, struct error *err);
/* The value that wins, or NULL. */
const char *git_settings_get(const struct git_settings *settings, const char *key);
/* Whether git reads a value, which may be NULL, as true. */
bool git_setting_is_true(const char *value);
void git_settings_add(struct git_settings *settings, const char *key, const char *value);
void git_settings_free(struct git_settings *settings);

/*
 * False only if the config in a private git directory surely has no key that holds `word`, which
 * saves asking git. It is read as data.
 */
bool gitconfig_may_name(const char *git_dir, const char *word);

/* Append text in double quotes, as git reads it in a config file and in a list of alternates. */
void gitconfig_quote(struct buf *file, const char *text, size_t len);
/* Append one setting as it is written in a config file. */
void gitconfig_format(struct buf *file, const char *key, const char *value);

/* `url` without a password, token or query. The caller frees. */
char *gitconfig_public_url(const char *url);

/*
 * Git changes a config by renaming a new file over it, and the kernel then takes away whatever a
 * sandbox has mounted there. So such a sandbox pins the file, and our own edits keep a pinned one.
 */
struct gitconfig_pin;

/* NULL if the repository's config cannot be opened. */
struct gitconfig_pin *gitconfig_pin(const char *common_dir);
void gitconfig_unpin(struct gitconfig_pin *pin);
/* Run `git config WORDS...` on the repository's own file. It fails at once if that is locked. */
int gitconfig_edit(const struct git *host, const char *const *words, struct error *err);

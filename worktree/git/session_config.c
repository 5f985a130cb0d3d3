#include "worktree/git/session_config.h"

#include <string.h>

#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"

/* Each of these lists holds patterns, separated by spaces. */
static const char short_list[] =
	"user.name user.email author.* committer.* alias.* core.autocrlf core.eol core.safecrlf "
	"core.whitespace core.quotepath core.checkroundtripencoding core.commentchar "
	"core.sparsecheckout core.sparsecheckoutcone filter.* i18n.* lfs.repositoryformatversion "
	"extensions.objectformat extensions.partialclone remote.*.fetch remote.*.promisor "
	"remote.*.partialclonefilter branch.*.merge init.defaultbranch pull.rebase pull.ff "
	"push.default merge.conflictstyle merge.ff rebase.autosquash rebase.autostash rerere.* "
	"diff.algorithm";
/* These are copied without a password or token. */
static const char urls[] = "remote.*.url remote.*.pushurl branch.*.remote";
/* They describe the host's git directory or filesystem, or we write the file that they name. */
static const char replaced[] =
	"core.bare core.worktree core.repositoryformatversion core.logallrefupdates core.filemode "
	"core.symlinks core.ignorecase core.precomposeunicode core.sharedrepository core.fsync* "
	"core.hookspath core.excludesfile core.attributesfile extensions.* include.* includeif.* "
	"gc.autodetach maintenance.* remote.sandbox-* submodule.active submodule.*.url "
	"submodule.*.active";
static const char signing[] =
	"gpg.* commit.gpgsign tag.gpgsign tag.forcesignannotated user.signingkey";
static const char outside[] =
	"credential.* http.* https.* url.* ssh.* sendemail.* imap.* protocol.* lfs.* push.gpgsign "
	"core.sshcommand core.askpass core.gitproxy remote.*.proxy* remote.*.vcs "
	"remote.*.uploadpack "
	"remote.*.receivepack remote.*.mirror remote.*.lfs*";
/* They need the host's daemons or files, or would hide a file's state from our own look at it. */
static const char unusable[] =
	"core.fsmonitor* fsmonitor.* core.splitindex core.ignorestat core.untrackedcache feature.* "
	"index.* attr.tree core.alternaterefs* safe.* trace2.* init.templatedir "
	"init.defaultobjectformat "
	"init.defaultrefformat worktree.userelativepaths";
static const char crypt_keys[] = "filter.git-crypt* diff.git-crypt* merge.git-crypt*";
static const char file_keys[] = "*file *template *skiplist";

static bool is_secret(const struct git_setting *setting)
{
	bool is_switch = str_in(setting->value, ARGV("true", "false"));

	/* These are what a secret scanner has been told to let pass. */
	if (str_eq(setting->key, "secrets.allowed"))
		return false;
	return (secret_is_name(setting->key) && !is_switch &&
		!str_starts(setting->key, "alias.")) ||
	       secret_in_text(setting->key) || secret_in_text(setting->value) ||
	       secret_has_token(setting->value);
}

enum setting_fate session_config_fate(const struct git_setting *setting,
				      const struct session_config_choice *choice)
{
	const char *key = setting->key;

	if (str_starts(key, "remote.sandbox-"))
		return SETTING_REPLACED;
	if (path_matches_any(key, urls))
		return SETTING_COPIED;
	if (path_matches_any(key, crypt_keys) && !choice->has_crypt_key)
		return SETTING_UNUSABLE;
	if (path_matches_any(key, short_list))
		return is_secret(setting) ? SETTING_SECRET : SETTING_COPIED;
	if (path_matches_any(key, replaced))
		return SETTING_REPLACED;
	if (path_matches_any(key, signing))
		return choice->unconfined ? SETTING_COPIED : SETTING_OUTSIDE;
	if (path_matches_any(key, outside))
		return SETTING_OUTSIDE;
	if (choice->short_list)
		return SETTING_NOT_LISTED;
	if (path_matches_any(key, unusable) ||
	    (path_matches_any(key, file_keys) && *setting->value && strchr("/~", *setting->value) &&
	     !choice->unconfined))
		return SETTING_UNUSABLE;
	return is_secret(setting) ? SETTING_SECRET : SETTING_COPIED;
}

const char *session_config_reason(enum setting_fate fate)
{
	static const char *const reasons[] = {
		[SETTING_OUTSIDE] = "the host does that for the session",
		[SETTING_SECRET] = "it may hold a secret",
		[SETTING_UNUSABLE] = "it cannot work inside",
		[SETTING_NOT_LISTED] = "--review gets a short list",
	};

	return reasons[fate];
}

const char *session_config_hooks_in_tree(const struct git_settings *host,
					 const struct session_config_choice *choice)
{
	const char *path = git_settings_get(host, "core.hookspath");

	if (path && choice->checkout && path_within(path, choice->checkout))
		path = str_after(path + strlen(choice->checkout), "/");
	if (!path || !*path || strchr("/~", *path) || path_within(path, ".git") ||
	    path_within(path, ".."))
		return NULL;
	return path;
}

static void add_copied(const struct git_setting *setting,
		       const struct session_config_choice *choice, struct buf *file)
{
	auto_free char *url =
		path_matches_any(setting->key, urls) ? gitconfig_public_url(setting->value) : NULL;

	if (session_config_fate(setting, choice) == SETTING_COPIED)
		gitconfig_format(file, setting->key, url ? url : setting->value);
}

void session_config_local(const struct git_settings *host,
			  const struct session_config_choice *choice, struct buf *file)
{
	const char *hooks = session_config_hooks_in_tree(host, choice);
	bool extended = git_settings_get(host, "extensions.objectformat") ||
			git_settings_get(host, "extensions.partialclone");

	gitconfig_format(file, "core.repositoryformatversion", extended ? "1" : "0");
	gitconfig_format(file, "core.bare", "false");
	gitconfig_format(file, "core.logallrefupdates", "true");
	/* A gc in the background would be killed with the sandbox, and leave its locks. */
	gitconfig_format(file, "gc.autodetach", "false");
	gitconfig_format(file, "maintenance.autodetach", "false");
	/* By default a power cut can empty the last commit's objects and refs, and the index. */
	gitconfig_format(file, "core.fsync", "committed,index");
	gitconfig_format(file, "core.fsyncmethod", "batch");
	if (hooks)
		gitconfig_format(file, "core.hookspath", hooks);
	VEC_EACH(setting, host)
		add_copied(setting, choice, file);
}

void session_config_global(const struct git_settings *host,
			   const struct session_config_choice *choice, struct buf *file)
{
	/* The identity may be set for this repository alone, and should hold in a scratch one too.
	 */
	VEC_EACH(setting, host)
		if (setting->global ||
		    path_matches_any(setting->key, "user.name user.email author.* committer.*"))
			add_copied(setting, choice, file);
}

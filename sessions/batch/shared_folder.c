#include "sessions/batch/shared_folder.h"

#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"
#include "sessions/config/settings.h"
#include "sessions/config/values.h"
#include "worktree/git/gitconfig.h"

char *shared_folder_choose(const struct store *store, const struct config *config)
{
	auto_free char *parent = config->slurm_folder ? path_expand_home(config->slurm_folder)
						      : path_join(store->root, "batches");
	unsigned long long token = 0;

	getentropy(&token, sizeof(token));
	return str_format("%s/sessions-%016llx", parent, token);
}

char *shared_result_name(const struct batch_task *task)
{
	return str_format("%lld-%lld", (long long)task->id, (long long)task->attempt);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by JSON_MAX_DEPTH */
static const char *find_secret(const cJSON *value)
{
	const cJSON *member = NULL;

	cJSON_ArrayForEach(member, value) {
		const char *deeper = find_secret(member);

		if (deeper)
			return deeper;
		if (value->string && secret_is_table(value->string) && member->string &&
		    cJSON_IsString(member) && secret_is_name(member->string) &&
		    !secret_is_reference(member->valuestring))
			return member->string;
	}
	return NULL;
}

static int add_setting(const struct config *config, const char *key, cJSON *settings,
		       struct error *err)
{
	cJSON *value = config_value(config, key);
	auto_free char *text = json_print(value);
	const char *secret = find_secret(value);

	json_add(settings, key, value);
	if (!secret && !secret_in_text(text))
		return 0;
	error_set(err, ERROR_FAILURE,
		  "the setting '%s' seems to hold a secret%s%s, and none is written to the shared "
		  "folder",
		  key, secret ? " in " : "", str_or(secret, ""));
	return err_hint(
		err, "Keep it in the environment, which Slurm passes on, and name it with --env.");
}

/* The node's own store is another, so nothing else would keep a grant from reaching these two. */
static void deny_stores(const struct store *store, const struct batch *batch, cJSON *settings)
{
	cJSON *denied =
		cJSON_GetObjectItemCaseSensitive(settings, "sandbox.fileSystem.deniedPaths");

	if (!denied)
		denied = json_add_array(settings, "sandbox.fileSystem.deniedPaths");
	json_add_string(denied, NULL, store->root);
	if (!path_within(batch->shared_folder, store->root))
		json_add_string(denied, NULL, batch->shared_folder);
}

static int write_settings(const struct store *store, const struct batch *batch, int dir,
			  struct error *err)
{
	auto_json cJSON *settings = json_object();
	AUTO(config) config = { 0 };
	auto_strv keys = { 0 };

	if (settings_load_below_flags(store, batch->scope.repo.path, &config, err) < 0 ||
	    config_select("sandbox", &keys, err) < 0)
		return -1;
	strv_add_all(&keys, ARGV("agents", "branchPrefix", "setup"));
	VEC_EACH(key, &keys)
		if (config_source(&config, *key) && add_setting(&config, *key, settings, err) < 0)
			return -1;
	deny_stores(store, batch, settings);
	auto_free char *text = json_print(settings);
	if (fs_create(dir, SHARED_SETTINGS, text, strlen(text), 0600, err) < 0)
		return -1;
	auto_buf policy = { 0 };
	if (!fs_exists(AT_FDCWD, CONFIG_FLOOR_PATH))
		return 0;
	if (fs_read(AT_FDCWD, CONFIG_FLOOR_PATH, CONFIG_MAX_BYTES, &policy, err) < 0)
		return -1;
	return fs_create(dir, SHARED_POLICY, policy.data, policy.len, 0600, err);
}

/* `git bundle create` takes only refs, and none should be made in the user's repository for this.
 */
static int write_bundle(const struct git *host, const char *commit, int dir, struct error *err)
{
	auto_close int file =
		openat(dir, SHARED_BUNDLE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	auto_free char *shallow = path_join(host->common_dir, "shallow");
	auto_buf header = { 0 };
	auto_buf wanted = { 0 };

	buf_format(&header, "%s\n%s HEAD\n\n",
		   strlen(commit) == OID_SHA1_HEX ? "# v2 git bundle"
						  : "# v3 git bundle\n@object-format=sha256",
		   commit);
	buf_format(&wanted, "%s\n", commit);
	if (file < 0 || fs_write_fd(file, header.data, header.len) < 0)
		return err_sys(err, "cannot write the bundle");
	if (git_run(host, err,
		    .args = ARGV("pack-objects", "--revs", "--quiet", "--stdout",
				 "--delta-base-offset"),
		    .input = &wanted, .output_fd = &file, .timeout_ms = PROC_NO_TIMEOUT) < 0)
		return err_wrap(err, "cannot bundle the base commit");
	return fs_exists(AT_FDCWD, shallow) ? fs_copy(AT_FDCWD, shallow, dir, SHARED_SHALLOW, err)
					    : 0;
}

/* A node that shares no home then fails to sign, rather than commit unsigned. */
static int write_identity(const struct git *host, int dir, struct error *err)
{
	AUTO(git_settings) settings = { 0 };
	auto_buf text = { 0 };

	if (git_settings_read(host, &settings, err) < 0)
		return -1;
	for (const char *const *key = ARGV("user.name", "user.email", "commit.gpgsign"); *key;
	     key++)
		if (git_settings_get(&settings, *key))
			gitconfig_format(&text, *key, git_settings_get(&settings, *key));
	return fs_create(dir, SHARED_IDENTITY, text.data, text.len, 0600, err);
}

static int write_all(const struct store *store, const struct batch *batch, struct error *err)
{
	AUTO(git) host = git_on_host(batch->scope.repo.common_dir);
	auto_free char *plan = batch_format(batch);
	auto_free char *self = path_self();

	if (fs_mkdirs(AT_FDCWD, batch->shared_folder, 0700, err) < 0)
		return -1;
	auto_close int dir = fs_open_dir(AT_FDCWD, batch->shared_folder, err);
	if (dir < 0 || write_settings(store, batch, dir, err) < 0 ||
	    write_identity(&host, dir, err) < 0 ||
	    write_bundle(&host, batch->base_commit, dir, err) < 0 ||
	    fs_copy(AT_FDCWD, str_or(self, "/proc/self/exe"), dir, SHARED_PROGRAM, err) < 0)
		return -1;
	for (const char *const *name = ARGV(SHARED_TASKS, SHARED_RESULTS, SHARED_LOGS); *name;
	     name++)
		if (fs_mkdirs(dir, *name, 0700, err) < 0)
			return -1;
	if (flush_path(batch->shared_folder, err) < 0)
		return -1;
	return fs_replace(dir, SHARED_PLAN, plan, strlen(plan), 0600, err);
}

int shared_folder_fill(const struct store *store, const struct batch *batch, struct error *err)
{
	if (fs_has(batch->shared_folder, SHARED_PLAN))
		return 0;
	if (erase(AT_FDCWD, batch->shared_folder, err) == 0 && write_all(store, batch, err) == 0)
		return 0;
	erase(AT_FDCWD, batch->shared_folder, NULL);
	return -1;
}

#include "worktree/checkpoint/capture.h"

#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/trace.h"
#include "worktree/checkpoint/read_files.h"
#include "worktree/git/hash.h"
#include "worktree/git/listing.h"
#include "worktree/git/operation.h"
#include "worktree/git/refs_direct.h"
#include "worktree/private/seed.h"
#include "worktree/private/sparse.h"

int capture_open(struct capture *capture, const struct workspace *space, struct error *err)
{
	if (vault_open(&capture->vault, space, err) < 0)
		return -1;
	capture->rules_dir = path_join(capture->vault.dir, "rules");
	return submodules_load(space, &capture->submodules, err);
}

const struct workspace *capture_space(const struct capture *capture,
				      const struct captured_repo *repo)
{
	return repo->submodule ? repo->submodule->sides : capture->vault.space;
}

/* `git_dir` is as the confined git sees it. */
static void aim(const struct confined_git *confined, const struct captured_repo *repo,
		const char *git_dir, struct git *git)
{
	auto_free char *path = str_format("%s/%s", confined->git.cwd, repo->prefix);

	path[strlen(path) - 1] = '\0';
	confined_git_nested(confined, path, git);
	strv_set_env(&git->env, "GIT_DIR",
		     git_dir ? git_dir : strv_get_env(&confined->git.env, "GIT_DIR"));
}

int capture_rules_git(struct capture *capture, const struct captured_repo *repo, struct git *git,
		      struct error *err)
{
	const struct workspace *space = capture->vault.space;
	const struct workspace_place place = { .tree = space->tree,
					       .private_git_dir = capture->rules_dir };

	/* A direct session cannot write its git directory, so that has the user's rules already. */
	if (!capture->rules.git.cwd &&
	    ((!space->direct && seed_rules(space, capture->rules_dir, err) < 0) ||
	     confined_git_open(&capture->rules, space, &place, SANDBOX_READ, err) < 0))
		return -1;
	aim(&capture->rules, repo, NULL, git);
	strv_set_all_env(&git->env, ARGV(capture->rules.scratch_index));
	return 0;
}

int capture_agent_git(struct capture *capture, const struct captured_repo *repo, struct git *git,
		      struct error *err)
{
	if (!capture->agent.git.cwd &&
	    confined_git_open(&capture->agent, capture->vault.space, NULL, SANDBOX_READ, err) < 0)
		return -1;
	const struct workspace *space = capture_space(capture, repo);
	aim(&capture->agent, repo,
	    repo->submodule || workspace_agents_git_dir(space) == space->link ? space->link : NULL,
	    git);
	return 0;
}

int capture_list_unignored(struct capture *capture, const struct captured_repo *repo,
			   struct strv *paths, struct error *err)
{
	AUTO(git) git = { 0 };
	auto_buf out = { 0 };

	if (capture_rules_git(capture, repo, &git, err) < 0 ||
	    git_run(&git, err, .args = ARGV("ls-files", "--others", "--exclude-standard", "-z"),
		    .env = ARGV("GIT_INDEX_FILE=/nonexistent/index"), .out = &out) < 0)
		return confined_git_explain_stall(&capture->rules, err);
	strv_add_records(paths, &out);
	return 0;
}

static int load_index(struct capture *capture, const struct captured_repo *repo,
		      struct index *index, struct error *err)
{
	auto_close int dir =
		fs_open_dir(AT_FDCWD, workspace_agents_git_dir(capture_space(capture, repo)), err);
	AUTO(git) git = { 0 };

	if (dir < 0 || index_read(index, dir, capture->vault.hash_bytes, NULL) == 0)
		return dir < 0 ? -1 : 0;
	index_free(index);
	if (capture_agent_git(capture, repo, &git, err) < 0 ||
	    listing_of_index(&git, capture->vault.hash_bytes, index, err) < 0)
		return -1;
	/* That list has no flags. Git keeps an index in such a form mostly for a sparse checkout.
	 */
	VEC_EACH(entry, index)
		entry->skip_worktree = true;
	return 0;
}

static int read_index(struct capture *capture, struct captured_repo *repo, struct repo_state *state,
		      struct strv *paths, struct error *err)
{
	const struct workspace *space = capture_space(capture, repo);
	bool is_sparse = fs_has(workspace_agents_git_dir(space), SPARSE_PATTERNS) ||
			 (space->linked && sparse_is_used(space));
	AUTO(index) index = { 0 };

	if (load_index(capture, repo, &index, err) < 0)
		return -1;
	VEC_EACH(entry, &index) {
		const struct entry *last =
			repo->index.len ? &repo->index.items[repo->index.len - 1] : NULL;

		if (!names_are_ordinary(entry->path, entry->mode == MODE_LINK) ||
		    (last && strcmp(last->path, entry->path) >= 0))
			continue;
		if (entry->mode != MODE_GITLINK)
			strv_add(paths, entry->path);
		if (entry->stage)
			strv_format(&state->unusual, "%o %s %u\t%s", entry->mode,
				    hash_to_oid(entry->hash, index.hash_bytes).hex, entry->stage,
				    entry->path);
		else if (entry->intent_to_add)
			strv_format(&state->unusual, STATE_INTENDED "%s", entry->path);
		else
			entries_add(&repo->index, entry->path, entry->mode, entry->hash,
				    index.hash_bytes);
		if (is_sparse && entry->skip_worktree && !fs_exists(repo->top, entry->path))
			strv_add(&repo->sparse, entry->path);
	}
	return 0;
}

static int read_head(struct capture *capture, const struct captured_repo *repo,
		     struct repo_state *state, struct error *err)
{
	const struct workspace *space = capture_space(capture, repo);
	AUTO(git) git = { 0 };

	state->operation = str_dup(operation_in_progress(workspace_agents_git_dir(space)));
	if (refs_direct_try_head(workspace_agents_git_dir(space) == space->link ? space->common_dir
										: NULL,
				 workspace_agents_git_dir(space), &state->head))
		return 0;
	return capture_agent_git(capture, repo, &git, err) < 0
		       ? -1
		       : git_head_read(&git, &state->head, err);
}

/* The agent can prune its commits and staged blobs, so the vault needs its own. */
static int save_objects(struct capture *capture, const struct captured_repo *repo,
			struct repo_state *state, struct error *err)
{
	struct vault *vault = &capture->vault;
	AUTO(oids) wants = { 0 };
	AUTO(oids) had = { 0 };
	AUTO(git) git = { 0 };

	if (!vault_knows(vault, &state->head.oid))
		oids_add(&wants, &state->head.oid);
	VEC_EACH(entry, &repo->index) {
		if (entry->mode == MODE_GITLINK ||
		    entry_same(entry, entries_find(&repo->files, entry->path)) ||
		    strv_search(&repo->sparse, entry->path))
			continue;
		struct oid blob = hash_to_oid(entry->hash, vault->hash_bytes);
		oids_add(&wants, &blob);
	}
	tree_state_roots(
		&(struct tree_state){ .items = &(struct repo_state){ .unusual = state->unusual },
				      .len = 1 },
		&wants);
	oids_parse(&had, capture_space(capture, repo)->base_commit);
	if (vault_keep_missing(vault, &wants, err) < 0 ||
	    (wants.len && (capture_agent_git(capture, repo, &git, err) < 0 ||
			   vault_copy_objects(vault, &git, &vault->git, &wants, &had, err) < 0)))
		return -1;
	if (oid_is_set(&state->head.oid) && !vault_knows(vault, &state->head.oid))
		vault_remember(vault, &state->head.oid);
	return 0;
}

static bool is_in_gitlink(const struct captured_repo *repo, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		auto_free char *folder = str_ndup(path, (size_t)(slash - path));
		const struct entry *entry = entries_find(&repo->index, folder);

		if (entry && entry->mode == MODE_GITLINK)
			return true;
	}
	return false;
}

static int list_paths(struct capture *capture, const struct captured_repo *repo, const char *path,
		      struct strv *paths, struct error *err)
{
	const struct repo_state *also = capture->also ? tree_state_find(capture->also, path) : NULL;
	AUTO(entries) more = { 0 };
	auto_strv listed = { 0 };

	if (capture_list_unignored(capture, repo, &listed, err) < 0 ||
	    (also && vault_read_tree(&capture->vault, &also->files, &more, err) < 0))
		return -1;
	VEC_EACH(entry, &more)
		strv_add(&listed, entry->path);
	VEC_EACH(name, &listed)
		if (!entries_find(&repo->index, *name) && !is_in_gitlink(repo, *name))
			strv_add(paths, *name);
	strv_sort(paths);
	return 0;
}

static int add_repo(struct capture *capture, const struct submodule *submodule, const char *path,
		    struct error *err)
{
	struct captured_repo *repo = VEC_PUSH(&capture->repos);
	struct repo_state *state = VEC_PUSH(&capture->state);
	auto_strv paths = { 0 };

	*state = (struct repo_state){ .path = str_dup(path) };
	*repo = (struct captured_repo){ .submodule = submodule,
					.prefix = str_format("%s%s", path, *path ? "/" : "") };
	repo->top = submodule ? fs_open_beneath(capture->repos.items->top, path, O_DIRECTORY, err)
			      : fs_open_dir(AT_FDCWD, capture->vault.space->tree, err);
	if (repo->top < 0 || read_head(capture, repo, state, err) < 0 ||
	    read_index(capture, repo, state, &paths, err) < 0 ||
	    list_paths(capture, repo, path, &paths, err) < 0 ||
	    read_files(capture, repo, &paths, err) < 0 ||
	    save_objects(capture, repo, state, err) < 0 ||
	    vault_write_tree(&capture->vault, &repo->files, &state->files, err) < 0)
		return -1;
	return vault_write_tree(&capture->vault, &repo->index, &state->index, err);
}

static void forget(struct capture *capture)
{
	VEC_EACH(repo, &capture->repos) {
		free(repo->prefix);
		fd_close(&repo->top);
		entries_free(&repo->files);
		entries_free(&repo->index);
		strv_free(&repo->sparse);
	}
	VEC_FREE(&capture->repos);
	tree_state_free(&capture->state);
	strv_free(&capture->unread);
	strv_free(&capture->large);
}

static bool has_repo(const struct capture *capture, const struct submodule *submodule)
{
	VEC_EACH(repo, &capture->repos)
		if (repo->submodule == submodule)
			return true;
	return false;
}

int capture_take(struct capture *capture, struct error *err)
{
	TRACE_STEP();
	forget(capture);
	if (add_repo(capture, NULL, "", err) < 0)
		return -1;
	for (size_t i = 0; capture->submodules.len && i < capture->repos.len; i++) {
		const struct entries index = capture->repos.items[i].index;

		VEC_EACH(entry, &index) {
			auto_free char *path =
				entry->mode == MODE_GITLINK
					? str_format("%s%s", capture->repos.items[i].prefix,
						     entry->path)
					: NULL;
			const struct submodule *submodule =
				path ? submodules_at(&capture->submodules,
						     capture->repos.items->top, path)
				     : NULL;

			if (submodule && !has_repo(capture, submodule) &&
			    add_repo(capture, submodule, path, err) < 0)
				return err_wrap(err, "in the submodule '%s'", path);
		}
	}
	strv_sort(&capture->state.left_out);
	strv_sort(&capture->unread);
	return 0;
}

void capture_free(struct capture *capture)
{
	forget(capture);
	confined_git_free(&capture->rules);
	confined_git_free(&capture->agent);
	submodules_free(&capture->submodules);
	str_take(&capture->rules_dir, NULL);
	vault_free(&capture->vault);
}

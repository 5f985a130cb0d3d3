#include "sessions/policy/tools.h"

#include <string.h>
#include <sys/stat.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sandbox/host.h"
#include "sessions/agents/home_settings.h"
#include "sessions/policy/conceal.h"
#include "sessions/policy/paths.h"
#include "sessions/policy/search.h"
#include "sessions/policy/toolchains.h"
#include "worktree/files/searched.h"
#include "worktree/warm/warm.h"

enum {
	MAX_LINKED_PROGRAMS = 100,
	MAX_SEARCH = 2000, /* entries of one shown folder, since every start pays for them */
	SETTINGS_LIMIT = 4 * 1024 * 1024,
};

/* The folders of a toolchain in which its installations have their top. */
static const char *const prefixes[] = { ".",
					"versions/*",
					"versions/node/*",
					"installs/*/*",
					"node-versions/*/installation",
					"tools/image/node/*",
					"envs/*",
					NULL };
static const char *const token_files[] = { ".npmrc",      "etc/npmrc",   ".yarnrc",
					   ".yarnrc.yml", ".condarc",    "condarc",
					   ".mambarc",    "pip.conf",    ".pypirc",
					   ".netrc",      "credentials", "credentials.toml",
					   "auth.json",   ".env",        NULL };

/* Each names certificates that the user trusts, such as a company's. */
static const char *const certificates[] = { "SSL_CERT_FILE",       "SSL_CERT_DIR",
					    "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
					    "CURL_CA_BUNDLE",      "PIP_CERT",
					    "GIT_SSL_CAINFO",      "CARGO_HTTP_CAINFO",
					    "AWS_CA_BUNDLE",       NULL };

/* With one of these, the folder above a `bin` on PATH is a whole toolchain: Go, a JDK, Rust or Zig.
 */
static const char *const root_markers[] = { "pkg/tool", "lib/modules", "lib/rustlib", "lib/zig",
					    NULL };

/* With one of these it is an installation of Node or conda, even in somebody's repository. */
static const char *const installation_markers[] = { "include/node", "conda-meta", NULL };
/* With one of these, a folder is the top of a project. */
static const char *const project_markers[] = { ".git",
					       ".hg",
					       ".svn",
					       ".jj",
					       "package.json",
					       "Gemfile",
					       "pyproject.toml",
					       "Cargo.toml",
					       "go.mod",
					       "pom.xml",
					       "composer.json",
					       "mix.exs",
					       NULL };

struct tools {
	const struct access *access;
	char *origin;
	char *home; /* with no link in it */
	struct strv writable;
	struct strv shown;
	struct strv *shared; /* gains the folders that installers write */
	struct scanner scanner;
	size_t programs;
	bool known; /* what is being shown is in the table of toolchains */
};

static void tools_free(struct tools *tools)
{
	free(tools->origin);
	free(tools->home);
	strv_free(&tools->writable);
	strv_free(&tools->shown);
	strv_free(&tools->scanner.unreadable);
}

static void match(const char *root, const char *glob, struct strv *matches)
{
	AUTO(pattern) pattern = { 0 };
	auto_strv unreadable = { 0 };

	if (pattern_parse(glob, NULL, root, &pattern, NULL) == 0)
		paths_match(&pattern, matches, &unreadable, NULL);
}

static void mask_token(const struct access *access, const char *path)
{
	AUTO(resolved) found = { 0 };

	if (fs_exists(AT_FDCWD, path) && resolve(path, &found, NULL) == 0 && S_ISREG(found.type) &&
	    !access_names(access, found.path))
		sandbox_policy_rule(access->policy, found.path, SANDBOX_DENIED, false,
				    "built in: may hold a token");
}

struct secret_search {
	struct scanner scanner;
	const struct access *access;
	bool deep;
};

static bool mask_entry(struct scanner *self, const struct scan_entry *entry)
{
	const struct secret_search *search = CONTAINER_OF(self, struct secret_search, scanner);

	/* Further down, a name such as `credentials` is more often a part of a library. */
	if (str_in(*entry->name == '.' ? entry->name : entry->relative, token_files))
		mask_token(search->access, entry->path);
	else if (entry->type == DT_REG)
		secrets_mask_outside(search->access, entry->path);
	return search->deep ? searched_enters(entry->name) : str_eq(entry->relative, "etc");
}

/* A known toolchain is large and holds what its installer wrote, so only its top is searched. */
static void mask_secrets(const struct tools *tools, const char *folder)
{
	auto_free char *real = realpath(folder, NULL);
	struct secret_search search = { { .visit = mask_entry, .budget = MAX_SEARCH },
					tools->access,
					!tools->known && searched_enters(path_basename(folder)) };

	/* A long listing must not use up the budget before these are seen. */
	if (real && !scan(real, &search.scanner)) {
		for (const char *const *name = token_files; *name; name++) {
			auto_free char *path = path_join(real, *name);

			mask_token(tools->access, path);
		}
	}
	strv_free(&search.scanner.unreadable);
}

static bool has_any(const char *folder, const char *const *names)
{
	for (; *names; names++)
		if (fs_has(folder, *names))
			return true;
	return false;
}

static bool is_toolchain(const char *prefix)
{
	return has_any(prefix, root_markers) || has_any(prefix, installation_markers);
}

/* A home that is kept in git does not make a project of everything in it. */
static bool is_in_project(const struct tools *tools, const char *prefix)
{
	auto_free char *folder = realpath(prefix, NULL);

	if (is_toolchain(prefix) || fs_has(prefix, "pyvenv.cfg"))
		return false;
	if (has_any(prefix, project_markers))
		return true;
	for (; folder && !str_eq(folder, "/") && !str_eq(folder, tools->home);
	     str_take(&folder, path_dirname(folder)))
		if (fs_has(folder, ".git"))
			return true;
	return false;
}

static bool is_shown(const struct tools *tools, const char *real)
{
	VEC_EACH(folder, &tools->shown)
		if (path_within(real, *folder))
			return true;
	return host_is_system_path(real) && !(tools->home && path_within(real, tools->home));
}

/* PATH may name anything, and must not open the home, the checkout or the machine's state. */
static bool may_show(const struct tools *tools, const struct resolved *found)
{
	const struct access *access = tools->access;
	const char *repo = access->session->row.repo_path;
	auto_free char *parent = path_dirname(found->path);

	if (!found->type || resolved_planted_link(access, found, &tools->writable))
		return false;
	return !(tools->home && path_within(tools->home, found->path)) &&
	       !path_within(found->path, repo) && !path_within(repo, found->path) &&
	       !path_within(access->store->root, found->path) && !str_eq(parent, "/") &&
	       !path_within(found->path, "/proc") && !path_within(found->path, "/etc");
}

/* Returns the path with its links resolved, or NULL if it has been dealt with or is left out. */
static const char *show(struct tools *tools, const char *path)
{
	AUTO(resolved) found = { 0 };

	if (resolve(path, &found, NULL) < 0 || !may_show(tools, &found))
		return NULL;
	/* Such as an activated environment's python. That path leads to the session's own. */
	if (path_within(path, tools->access->session->row.repo_path)) {
		resolved_free(&found);
		auto_free char *real = realpath(path, NULL);
		return real ? show(tools, real) : NULL;
	}
	bool known = is_shown(tools, found.path);
	bool searched = sandbox_rule_over(tools->access->policy, found.path, SANDBOX_TOOL);
	if (!known || (found.links.len && !host_is_system_path(path)))
		resolved_show(tools->access, &found, SANDBOX_TOOL, tools->origin);
	if (known)
		return NULL;
	if (S_ISDIR(found.type) && !searched)
		mask_secrets(tools, found.path);
	strv_add(&tools->shown, found.path);
	return tools->shown.items[tools->shown.len - 1];
}

static void add_toolchain(struct tools *tools, const struct toolchain *toolchain)
{
	auto_free char *root = toolchain_root(toolchain);
	auto_strv installations = { 0 };
	auto_strv parts = { 0 };

	if (!root)
		return;
	strv_split(&parts, str_or(toolchain->parts, "."), ' ');
	VEC_EACH(part, &parts) {
		auto_strv folders = { 0 };

		match(root, *part + (**part == '+'), &folders);
		VEC_EACH(folder, &folders) {
			const char *shown = show(tools, *folder);

			if (shown && **part == '+')
				strv_add(tools->shared, shown);
		}
	}
	for (const char *const *prefix = prefixes;
	     *prefix && !str_in(toolchain->folder, ARGV(".", ".local")); prefix++)
		match(root, *prefix, &installations);
	VEC_EACH(folder, &installations)
		mask_secrets(tools, *folder);
}

/* What lies beside a `bin`, where that is an installation and not a project, the home or ~/.local.
 */
static void show_prefix(struct tools *tools, const char *bin)
{
	auto_free char *prefix = path_dirname(bin);
	auto_free char *above = path_dirname(prefix);

	if (!str_eq(path_basename(bin), "bin") || str_eq(prefix, path_home()) ||
	    (str_eq(path_basename(prefix), ".local") && str_eq(above, path_home())) ||
	    is_in_project(tools, prefix))
		return;
	if (has_any(prefix, root_markers))
		show(tools, prefix);
	for (const char *const *name =
		     ARGV("lib", "lib64", "libexec", "include", "share", "pyvenv.cfg");
	     *name; name++) {
		auto_free char *sibling = path_join(prefix, *name);

		show(tools, sibling);
	}
}

/* Only where installers put programs: the folder of a script in a project is not the script's. */
static void show_installation(struct tools *tools, const char *link)
{
	auto_free char *real = realpath(link, NULL);
	auto_free char *folder = real ? path_dirname(real) : NULL;

	for (const char *const *place = ARGV(".local/share/", ".local/lib/", ".local/opt/");
	     folder && tools->home && *place; place++) {
		auto_free char *top = str_format("%s/%s", tools->home, *place);

		/* A tool's top folder also holds its state, such as a login. */
		if (str_starts(folder, top) && strchr(folder + strlen(top), '/') &&
		    !fs_has(folder, ".git") && show(tools, folder))
			show_prefix(tools, folder);
	}
}

static bool is_program(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && S_ISREG(st.st_mode) && (st.st_mode & S_IXUSR);
}

/* Installers put a link on PATH, and the program elsewhere. */
static bool show_linked_program(struct scanner *self, const struct scan_entry *entry)
{
	struct tools *tools = CONTAINER_OF(self, struct tools, scanner);

	if (entry->type != DT_LNK || tools->programs >= MAX_LINKED_PROGRAMS ||
	    !is_program(entry->path))
		return false;
	tools->programs++;
	show_installation(tools, entry->path);
	auto_free char *real = tools->access->settings->review ? realpath(entry->path, NULL) : NULL;
	if (!real || is_shown(tools, real))
		show(tools, entry->path);
	return false;
}

struct project_search {
	struct scanner scanner;
	bool found;
};

static bool find_repository(struct scanner *self, const struct scan_entry *entry)
{
	struct project_search *search = CONTAINER_OF(self, struct project_search, scanner);

	search->found |= str_eq(entry->name, ".git");
	return !search->found && searched_enters(entry->name);
}

static bool holds_project(const char *folder)
{
	struct project_search search = { { .visit = find_repository, .budget = MAX_SEARCH },
					 !str_eq(path_basename(folder), "bin") &&
						 has_any(folder, project_markers) };

	if (!search.found)
		scan(folder, &search.scanner);
	strv_free(&search.scanner.unreadable);
	return search.found;
}

static void show_programs(struct tools *tools, const char *folder)
{
	auto_free char *usual = STEAL(tools->origin);
	auto_strv files = { 0 };

	tools->origin = str_format("%s, without the project around it", usual);
	match(folder, "*", &files);
	VEC_EACH(file, &files)
		if (*path_basename(*file) != '.' && is_program(*file))
			show(tools, *file);
	str_take(&tools->origin, STEAL(usual));
}

static void add_path_folder(struct tools *tools, const char *folder)
{
	AUTO(resolved) found = { 0 };

	if (resolve(folder, &found, NULL) < 0 || !may_show(tools, &found))
		return;
	if (!is_shown(tools, found.path)) {
		auto_free char *prefix = path_dirname(found.path);

		if (tools->access->settings->review && !is_toolchain(prefix))
			return;
		if (holds_project(found.path)) {
			show_programs(tools, folder);
			return;
		}
	}
	if (show(tools, folder))
		show_prefix(tools, folder);
	if (strv_has(&tools->shown, found.path))
		scan(found.path, &tools->scanner);
}

static void tools_open(struct tools *tools, const struct access *access, const char *origin)
{
	*tools = (struct tools){
		.access = access,
		.origin = str_dup(origin),
		.home = path_home() ? realpath(path_home(), NULL) : NULL,
		.scanner = { .visit = show_linked_program, .budget = ACCESS_QUICK_SEARCH },
	};
	paths_writable(access, &tools->writable);
}

static bool may_hold_key(const char *path)
{
	auto_buf text = { 0 };

	return !fs_is_dir(AT_FDCWD, path) &&
	       (fs_read(AT_FDCWD, path, SETTINGS_LIMIT, &text, NULL) < 0 ||
		memmem(buf_str(&text), text.len, "PRIVATE KEY", strlen("PRIVATE KEY")));
}

/* Of a folder, only the files that OpenSSL finds there by their hashes. */
static void add_certificates(struct tools *tools, const char *variable)
{
	const char *path = str_or(getenv(variable), "");
	auto_strv files = { 0 };

	if (*path != '/' || !fs_exists(AT_FDCWD, path) || host_is_system_path(path) ||
	    path_within(path, "/etc"))
		return;
	match(path, fs_is_dir(AT_FDCWD, path) ? "????????.?" : ".", &files);
	VEC_EACH(file, &files) {
		if (may_hold_key(*file))
			strv_format(&tools->access->policy->notes,
				    "'%s' is not shown, since it holds a private key (%s).", *file,
				    variable);
		else
			show(tools, *file);
	}
}

/* Its [env] table often holds tokens, so the session gets a copy of the rest. */
static void add_mise_settings(const struct access *access)
{
	auto_free char *users = path_xdg("XDG_CONFIG_HOME", ".config", "mise/config.toml");
	auto_strv dropped = { 0 };
	auto_strv keys = { 0 };
	auto_buf text = { 0 };
	auto_buf kept = { 0 };

	strv_add_all(&keys, ARGV("tools", "settings", "alias", "tool_alias", "plugins"));
	if (users && fs_read(AT_FDCWD, users, SETTINGS_LIMIT, &text, NULL) == 0 &&
	    home_filter_toml(buf_str(&text), &keys, &kept, &dropped, NULL) == 0 && kept.len &&
	    !sandbox_rule_over(access->policy, users, SANDBOX_DENIED))
		sandbox_policy_file(access->policy, "/etc/mise/conf.d/user.toml", kept.data);
}

void tools_add(const struct access *access, struct strv *shared)
{
	auto_free char *layer = origin_describe(&access->settings->dev_tools.origin);
	auto_free char *origin = str_format("%s: allowDevToolAccess", layer);
	AUTO(tools) tools = { 0 };
	const char *dir = access->session->space.dir;
	auto_free char *record = dir ? path_join(dir, WARM_INTERPRETERS) : NULL;
	auto_strv folders = { 0 };

	tools_open(&tools, access, origin);
	tools.shared = shared;
	add_mise_settings(access);
	for (const char *const *variable = certificates; *variable; variable++)
		add_certificates(&tools, *variable);
	tools.known = true;
	for (size_t i = 0; i < toolchain_count; i++)
		add_toolchain(&tools, &toolchains[i]);
	tools.known = false;
	if (record)
		fs_load_list(AT_FDCWD, record, &folders, NULL);
	strv_split(&folders, str_or(getenv("PATH"), ""), ':');
	VEC_EACH(folder, &folders)
		if (**folder == '/')
			add_path_folder(&tools, *folder);
}

void tools_add_paths(const struct access *access, const struct strv *paths, const char *origin)
{
	AUTO(tools) tools = { 0 };

	tools_open(&tools, access, origin);
	VEC_EACH(path, paths)
		show(&tools, *path);
}

void tools_env(const char *tree, struct strv *env)
{
	/* Its trust goes by path, and guards against running code, which here is confined. */
	strv_set_env(env, "MISE_TRUSTED_CONFIG_PATHS", tree);
	for (const char *const *name = certificates; *name; name++)
		strv_set_env(env, *name, getenv(*name));
	toolchains_env(env);
}

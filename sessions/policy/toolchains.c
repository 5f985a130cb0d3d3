#include "sessions/policy/toolchains.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

const struct toolchain toolchains[] = {
	{ ".nvm", "NVM_DIR", true, NULL },
	{ ".local/share/fnm", "FNM_DIR", true, NULL },
	{ ".fnm", "FNM_DIR", true, NULL },
	{ ".volta", "VOLTA_HOME", true, NULL },
	{ ".nodenv", "NODENV_ROOT", true, NULL },
	{ ".bun", "BUN_INSTALL", false, "+bin install/global/node_modules" },
	{ ".deno", "DENO_INSTALL", false, "+bin" },
	{ ".pyenv", "PYENV_ROOT", true, NULL },
	{ ".local/share/uv", NULL, false, "python +tools" },
	{ ".local/share/pipx", "PIPX_HOME", false, "+venvs shared" },
	{ ".local/pipx", NULL, false, "+venvs shared" },
	{ "miniconda3", NULL, false, NULL },
	{ "miniforge3", NULL, false, NULL },
	{ "anaconda3", NULL, false, NULL },
	{ "micromamba", "MAMBA_ROOT_PREFIX", false, NULL },
	{ ".conda", NULL, false, "+envs" },
	{ NULL, "CONDA_PREFIX", true, NULL },
	{ ".rbenv", "RBENV_ROOT", true, NULL },
	{ ".rvm", NULL, false, "bin gems rubies" },
	{ ".rustup", "RUSTUP_HOME", true, NULL },
	{ ".cargo", "CARGO_HOME", false, "+bin" },
	{ "go", "GOPATH", false, "+bin" },
	{ "sdk", NULL, false, "go1*" },
	{ NULL, "GOROOT", true, NULL },
	{ ".goenv", "GOENV_ROOT", true, NULL },
	{ ".sdkman", "SDKMAN_DIR", true, "bin candidates libexec src" },
	{ NULL, "JAVA_HOME", true, NULL },
	{ ".asdf", "ASDF_DATA_DIR", true, NULL },
	{ ".local/share/mise", "MISE_DATA_DIR", true, "installs shims plugins" },
	{ ".jenv", NULL, false, NULL },
	{ ".tfenv", NULL, false, NULL },
	{ ".ghcup", NULL, false, "bin ghc hls" },
	{ ".local", NULL, false,
	  "+bin +lib/python*/site-packages +lib/node_modules share/terminfo" },
	{ ".local/share/gem", NULL, false,
	  "+ruby/*/bin +ruby/*/extensions +ruby/*/gems +ruby/*/specifications" },
	{ ".gem", NULL, false,
	  "+ruby/*/bin +ruby/*/extensions +ruby/*/gems +ruby/*/specifications" },
	{ "perl5", NULL, false, "+bin lib" },
	{ ".terminfo", "TERMINFO", true, NULL },
	{ ".", NULL, false,
	  ".tool-versions .asdfrc .nvmrc .node-version .python-version .ruby-version "
	  ".java-version" },
	{ NULL, "HOMEBREW_PREFIX", true, "bin sbin lib opt share include Cellar" },
};
const size_t toolchain_count = ARRAY_LEN(toolchains);

/* The versions that the user's shell has chosen. */
static const char *const selections[] = { "PYENV_VERSION",    "RBENV_VERSION", "NODENV_VERSION",
					  "RUSTUP_TOOLCHAIN", "PERL5LIB",      NULL };

/* A version manager outside the home, with no variable set, is known by its shims on PATH. */
static char *root_on_path(const struct toolchain *toolchain)
{
	auto_free char *ending = str_format("/%s/shims", str_or(toolchain->folder, ""));
	auto_strv folders = { 0 };

	if (toolchain->exported && toolchain->folder)
		strv_split(&folders, str_or(getenv("PATH"), ""), ':');
	VEC_EACH(folder, &folders)
		if (**folder == '/' && str_ends(*folder, ending) && fs_is_dir(AT_FDCWD, *folder))
			return path_dirname(*folder);
	return NULL;
}

char *toolchain_root(const struct toolchain *toolchain)
{
	const char *named = toolchain->variable ? getenv(toolchain->variable) : NULL;
	auto_free char *root = NULL;

	if (named && *named == '/')
		root = str_dup(named);
	else if (toolchain->folder && path_home())
		root = path_join(path_home(), toolchain->folder);
	return root && fs_exists(AT_FDCWD, root) ? STEAL(root) : root_on_path(toolchain);
}

void toolchains_env(struct strv *env)
{
	for (size_t i = 0; i < ARRAY_LEN(toolchains); i++) {
		auto_free char *root =
			toolchains[i].exported ? toolchain_root(&toolchains[i]) : NULL;

		if (root)
			strv_set_env(env, toolchains[i].variable, root);
	}
	for (const char *const *name = selections; *name; name++)
		strv_set_env(env, *name, getenv(*name));
}

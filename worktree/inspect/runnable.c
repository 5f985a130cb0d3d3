#include "worktree/inspect/runnable.h"

#include <fnmatch.h>

#include "base/path.h"
#include "base/str.h"

bool runnable_on_host(const char *path, const char *hooks_path)
{
	/* Each is matched against every part of the path. */
	static const char *const names[] = {
		/* Git and its hook managers. */
		".gitattributes",
		".gitmodules",
		".lfsconfig",
		".githooks",
		".husky",
		".pre-commit-config.yaml",
		"lefthook*.yml",
		/* Shells, editors and agents. */
		".envrc",
		".mise.toml",
		"mise.toml",
		".vscode",
		".idea",
		".devcontainer",
		".exrc",
		".nvim.lua",
		".dir-locals.el",
		".claude",
		".codex",
		".cursor",
		".gemini",
		".mcp.json",
		".sessions.json",
		".worktreeinclude",
		/* Builds, package managers and CI. */
		"Makefile",
		"makefile",
		"GNUmakefile",
		"[Jj]ustfile",
		"CMakeLists.txt",
		"configure",
		"package.json",
		".npmrc",
		".yarnrc*",
		"setup.py",
		"pyproject.toml",
		"conftest.py",
		"build.rs",
		".cargo",
		"gradlew",
		"mvnw",
		"*.gradle",
		"*.gradle.kts",
		"pom.xml",
		"Rakefile",
		"Gemfile",
		"flake.nix",
		"shell.nix",
		"workflows",
		".gitlab-ci.yml",
	};
	auto_strv parts = { 0 };

	if (hooks_path && path_within(path, str_or(str_after(hooks_path, "./"), hooks_path)))
		return true;
	strv_split(&parts, path, '/');
	VEC_EACH(part, &parts)
		for (size_t i = 0; i < ARRAY_LEN(names); i++)
			if (fnmatch(names[i], *part, 0) == 0)
				return !str_eq(*part, "workflows") || str_starts(path, ".");
	return false;
}

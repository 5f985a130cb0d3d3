#include "sessions/registries/registries.h"

#include <glob.h>
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/str.h"

enum {
	SETTINGS_MAX_SIZE = 1024 * 1024,
	ASK_TIMEOUT_MS = 20 * 1000,
};

enum base {
	BASE_ROOT,
	BASE_NODE, /* the prefix that node is installed under */
	BASE_HOME,
	BASE_CONFIG,
};

/* Later ones win. */
static const struct place {
	enum manager manager;
	enum base base;
	const char *folder;
	const char *file;     /* a glob below the folder; NULL if that is the file */
	const char *variable; /* names the folder instead */
} places[] = {
	{ MANAGER_NPM, BASE_ROOT, "etc/npmrc", NULL, NULL },
	{ MANAGER_NPM, BASE_NODE, "etc/npmrc", NULL, "NPM_CONFIG_GLOBALCONFIG" },
	{ MANAGER_NPM, BASE_CONFIG, "pnpm/rc", NULL, NULL },
	{ MANAGER_NPM, BASE_HOME, ".npmrc", NULL, "NPM_CONFIG_USERCONFIG" },
	{ MANAGER_YARN, BASE_HOME, ".yarnrc", NULL, NULL },
	{ MANAGER_YARN, BASE_HOME, ".yarnrc.yml", NULL, NULL },
	{ MANAGER_PIP, BASE_ROOT, "etc/xdg/pip/pip.conf", NULL, NULL },
	{ MANAGER_PIP, BASE_ROOT, "etc/pip.conf", NULL, NULL },
	{ MANAGER_PIP, BASE_HOME, ".pip/pip.conf", NULL, NULL },
	{ MANAGER_PIP, BASE_CONFIG, "pip/pip.conf", NULL, "PIP_CONFIG_FILE" },
	{ MANAGER_UV, BASE_ROOT, "etc/uv/uv.toml", NULL, NULL },
	{ MANAGER_UV, BASE_CONFIG, "uv/uv.toml", NULL, "UV_CONFIG_FILE" },
	{ MANAGER_CARGO, BASE_HOME, ".cargo", "config{.toml,}", "CARGO_HOME" },
	{ MANAGER_GO, BASE_CONFIG, "go/env", NULL, "GOENV" },
	{ MANAGER_MAVEN, BASE_ROOT, "etc/maven/settings.xml", NULL, NULL },
	{ MANAGER_MAVEN, BASE_HOME, ".m2/settings.xml", NULL, NULL },
	{ MANAGER_GRADLE, BASE_HOME, ".gradle", "{init,init.d/*}.gradle{,.kts}",
	  "GRADLE_USER_HOME" },
	{ MANAGER_GEM, BASE_ROOT, "etc/gemrc", NULL, NULL },
	{ MANAGER_GEM, BASE_CONFIG, "gem/gemrc", NULL, NULL },
	{ MANAGER_GEM, BASE_HOME, ".gemrc", NULL, "GEMRC" },
	{ MANAGER_BUNDLER, BASE_HOME, ".bundle/config", NULL, "BUNDLE_USER_CONFIG" },
};

static const struct {
	const char *name;
	enum manager manager;
	enum registry_role role;
} variables[] = {
	{ "NPM_CONFIG_REGISTRY", MANAGER_NPM, REGISTRY_MAIN },
	{ "npm_config_registry", MANAGER_NPM, REGISTRY_MAIN },
	{ "YARN_REGISTRY", MANAGER_YARN, REGISTRY_MAIN },
	{ "YARN_NPM_REGISTRY_SERVER", MANAGER_YARN, REGISTRY_MAIN },
	{ "PIP_INDEX_URL", MANAGER_PIP, REGISTRY_MAIN },
	{ "PIP_EXTRA_INDEX_URL", MANAGER_PIP, REGISTRY_EXTRA },
	{ "UV_INDEX_URL", MANAGER_UV, REGISTRY_MAIN },
	{ "UV_DEFAULT_INDEX", MANAGER_UV, REGISTRY_MAIN },
	{ "UV_EXTRA_INDEX_URL", MANAGER_UV, REGISTRY_EXTRA },
	{ "UV_INDEX", MANAGER_UV, REGISTRY_EXTRA },
	{ "GOPROXY", MANAGER_GO, REGISTRY_MAIN },
};

static char *below_node(const char *name)
{
	auto_strv folders = { 0 };

	strv_split(&folders, str_or(getenv("PATH"), ""), ':');
	VEC_EACH(folder, &folders) {
		auto_free char *node = path_join(*folder, "node");
		auto_free char *real = **folder == '/' ? realpath(node, NULL) : NULL;

		if (real) {
			auto_free char *bin = path_dirname(real);
			auto_free char *prefix = path_dirname(bin);

			return path_join(prefix, name);
		}
	}
	return NULL;
}

static char *usual_path(const struct place *place)
{
	switch (place->base) {
	case BASE_ROOT:
		return path_join("/", place->folder);
	case BASE_NODE:
		return below_node(place->folder);
	case BASE_CONFIG:
		return path_xdg("XDG_CONFIG_HOME", ".config", place->folder);
	default:
		return path_home() ? path_join(path_home(), place->folder) : NULL;
	}
}

static void read_file(struct registry_sources *list, enum manager manager, const char *path)
{
	auto_buf text = { 0 };

	if (fs_read(AT_FDCWD, path, SETTINGS_MAX_SIZE, &text, NULL) == 0)
		registry_sources_parse(list, manager, buf_str(&text));
}

static void read_matches(struct registry_sources *list, const struct place *place,
			 const char *folder)
{
	auto_buf pattern = { 0 };
	glob_t found = { 0 };

	for (; *folder; folder++)
		buf_format(&pattern, strchr("*?[{\\", *folder) ? "\\%c" : "%c", *folder);
	buf_format(&pattern, "/%s", place->file);
	if (glob(buf_str(&pattern), GLOB_BRACE, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			read_file(list, place->manager, found.gl_pathv[i]);
	globfree(&found);
}

/* A relative path would lead into whatever tree this was started in. */
static void read_place(struct registry_sources *list, const struct place *place)
{
	const char *moved = place->variable ? getenv(place->variable) : NULL;
	auto_free char *path = moved && *moved == '/' ? str_dup(moved) : usual_path(place);

	if (!path)
		return;
	if (place->file)
		read_matches(list, place, path);
	else
		read_file(list, place->manager, path);
	/* The system's files come first, so all that the manager has so far is theirs. */
	VEC_EACH(source, list)
		if (source->manager == place->manager && place->base <= BASE_NODE && !moved)
			source->system = true;
}

void registries_find(struct registry_sources *list)
{
	for (size_t i = 0; i < ARRAY_LEN(places); i++)
		read_place(list, &places[i]);
	for (size_t i = 0; i < ARRAY_LEN(variables); i++)
		registry_sources_add(list, variables[i].manager, variables[i].role, NULL,
				     str_or(getenv(variables[i].name), ""));
}

void registries_ask(struct registry_sources *list)
{
	/* With these it neither looks for an update nor writes in the user's home. */
	const struct proc_spec spec = {
		.argv = ARGV("npm", "config", "get", "registry", "--update-notifier=false",
			     "--logs-max=0", "--cache=/dev/null/none"),
		.env = proc_environ(),
		.cwd = "/",
		.timeout_ms = ASK_TIMEOUT_MS,
		.output_limit = SETTINGS_MAX_SIZE,
	};
	AUTO(proc_result) result = { 0 };

	if (!registry_sources_lack_npm(list))
		return;
	bool answered = proc_run(&spec, &result, NULL) == 0 && result.status == 0;
	registry_sources_take_npm(list, answered ? str_trim(result.out.data) : "");
}

void registries_known(struct strv *hosts)
{
	AUTO(registry_sources) sources = { 0 };

	registries_find(&sources);
	registries_ask(&sources);
	registry_sources_destinations(&sources, hosts);
}

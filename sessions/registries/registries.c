#include "sessions/registries/registries.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
	auto_free char *node = path_find_program(NULL, "node");
	auto_free char *real = node ? realpath(node, NULL) : NULL;
	auto_free char *bin = real ? path_dirname(real) : NULL;
	auto_free char *prefix = bin ? path_dirname(bin) : NULL;

	return prefix ? path_join(prefix, name) : NULL;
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

/* The user's registries are written afresh in each format, so that no token is ever copied. */

#define MARK "Rewritten by sessions at each start, unless you delete this line."

enum { POINTER_MAX_SIZE = 1024 * 1024 };

/* These get the registries of one manager, of which there is at least one. */
typedef void writer(const struct registry_sources *list, struct buf *out);

static void write_npm(const struct registry_sources *list, struct buf *out)
{
	VEC_EACH(source, list)
		buf_format(out, "%s%sregistry=%s\n", str_or(source->name, ""),
			   source->name ? ":" : "", source->url);
}

static void write_each(const struct registry_sources *list, enum registry_role role,
		       const char *before, const char *after, struct buf *out)
{
	VEC_EACH(source, list)
		if (source->role == role)
			buf_format(out, "%s%s%s", before, source->url, after);
}

static void write_yarn_classic(const struct registry_sources *list, struct buf *out)
{
	write_each(list, REGISTRY_MAIN, "registry \"", "\"\n", out);
}

static void write_yarn(const struct registry_sources *list, struct buf *out)
{
	const char *heading = "npmScopes:\n";

	write_each(list, REGISTRY_MAIN, "npmRegistryServer: \"", "\"\n", out);
	VEC_EACH(source, list) {
		if (!source->name)
			continue;
		buf_format(out, "%s  \"%s\":\n    npmRegistryServer: \"%s\"\n", heading,
			   source->name, source->url);
		heading = "";
	}
}

static void write_pip(const struct registry_sources *list, struct buf *out)
{
	auto_buf extra = { 0 };
	auto_buf plain = { 0 };

	buf_add_str(out, "[global]\n");
	write_each(list, REGISTRY_MAIN, "index-url = ", "\n", out);
	write_each(list, REGISTRY_EXTRA, " ", "", &extra);
	if (extra.len)
		buf_format(out, "extra-index-url =%s\n", extra.data);
	/* pip ignores an http index unless it is told to trust that host. */
	VEC_EACH(source, list) {
		const char *host = str_after(source->url, "http://");

		if (host)
			buf_format(&plain, " %.*s", (int)strcspn(host, "/"), host);
	}
	if (plain.len)
		buf_format(out, "trusted-host =%s\n", plain.data);
}

static void write_uv(const struct registry_sources *list, struct buf *out)
{
	write_each(list, REGISTRY_EXTRA, "[[index]]\nurl = \"", "\"\n", out);
	write_each(list, REGISTRY_MAIN, "[[index]]\nurl = \"", "\"\ndefault = true\n", out);
}

static void write_cargo(const struct registry_sources *list, struct buf *out)
{
	VEC_EACH(source, list) {
		const char *protocol = str_starts(source->name, "sparse:") ? "sparse+" : "";

		if (source->role == REGISTRY_MAIN)
			buf_add_str(out, "[source.crates-io]\nreplace-with = \"host-mirror\"\n"
					 "[source.host-mirror]\nregistry");
		else
			buf_format(out, "[registries.%s]\nindex", strchr(source->name, ':') + 1);
		buf_format(out, " = \"%s%s\"\n", protocol, source->url);
	}
}

static void write_go(const struct registry_sources *list, struct buf *out)
{
	buf_add_str(out, "GOPROXY=");
	write_each(list, REGISTRY_MAIN, "", ",", out);
	buf_add_str(out, "direct\n");
}

static void write_maven_repositories(const struct registry_sources *list, const char *element,
				     struct buf *out)
{
	VEC_EACH(source, list)
		if (!source->name)
			buf_format(out, "<%s><id>host-%td</id><url>%s</url></%s>\n", element,
				   source - list->items, source->url, element);
}

static void write_maven(const struct registry_sources *list, struct buf *out)
{
	buf_add_str(out, "<settings><mirrors>\n");
	VEC_EACH(source, list)
		if (source->name)
			buf_format(out,
				   "<mirror><id>host-%td</id><mirrorOf>%s</mirrorOf>"
				   "<url>%s</url></mirror>\n",
				   source - list->items, source->name, source->url);
	buf_add_str(out, "</mirrors><profiles><profile><id>host</id>\n"
			 "<activation><activeByDefault>true</activeByDefault></activation>\n"
			 "<repositories>\n");
	write_maven_repositories(list, "repository", out);
	buf_add_str(out, "</repositories><pluginRepositories>\n");
	write_maven_repositories(list, "pluginRepository", out);
	buf_add_str(out, "</pluginRepositories></profile></profiles></settings>\n");
}

static void write_gradle(const struct registry_sources *list, struct buf *out)
{
	write_each(list, REGISTRY_EXTRA, "allprojects { repositories { maven { url = uri('",
		   "') } } }\n", out);
}

static void write_gem(const struct registry_sources *list, struct buf *out)
{
	buf_add_str(out, ":sources:\n");
	write_each(list, REGISTRY_MAIN, "- ", "\n", out);
}

static void write_bundler(const struct registry_sources *list, struct buf *out)
{
	buf_format(out, "BUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: \"%s\"\n", list->items[0].url);
}

struct pointer {
	enum manager manager;
	const char *path;
	const char *mark;
	writer *write;
};

static const struct pointer in_home[] = {
	{ MANAGER_NPM, ".npmrc", "# " MARK, write_npm },
	{ MANAGER_YARN, ".yarnrc", "# " MARK, write_yarn_classic },
	{ MANAGER_YARN, ".yarnrc.yml", "# " MARK, write_yarn },
	{ MANAGER_PIP, ".config/pip/pip.conf", "# " MARK, write_pip },
	{ MANAGER_UV, ".config/uv/uv.toml", "# " MARK, write_uv },
	{ MANAGER_CARGO, ".cargo/config.toml", "# " MARK, write_cargo },
	{ MANAGER_GO, ".config/go/env", "# " MARK, write_go },
	{ MANAGER_MAVEN, ".m2/settings.xml", "<!-- " MARK " -->", write_maven },
	{ MANAGER_GRADLE, ".gradle/init.d/mirrors.gradle", "// " MARK, write_gradle },
	{ MANAGER_GEM, ".gemrc", "# " MARK, write_gem },
	{ MANAGER_BUNDLER, ".bundle/config", "# " MARK, write_bundler },
};

/* -1 if the session has put something else, such as a link, in the way. */
static int open_folder(int top, const char *path, bool create)
{
	auto_free char *parent = path_dirname(path);

	return create ? fs_mkdirs_beneath(top, parent, 0700, NULL)
		      : fs_open_beneath(top, parent, O_DIRECTORY, NULL);
}

/* Empty `content` removes the file. */
static int put(int top, const struct pointer *pointer, struct buf *content, struct error *err)
{
	auto_close int dir = open_folder(top, pointer->path, content->len > 0);
	const char *name = path_basename(pointer->path);
	auto_buf old = { 0 };

	if (dir < 0)
		return 0;
	if (fs_exists(dir, name) && (fs_read_beneath(dir, name, POINTER_MAX_SIZE, &old, NULL) < 0 ||
				     !str_starts(buf_str(&old), pointer->mark)))
		return 0;
	if (str_eq(buf_str(&old), buf_str(content)))
		return 0;
	if (unlinkat(dir, name, 0) < 0 && errno != ENOENT)
		return err_sys(err, "cannot replace %s", name);
	if (!content->len || fs_create(dir, name, content->data, content->len, 0600, err) == 0)
		return 0;
	if (err->errnum != EEXIST)
		return -1;
	/* Something else has just made it, and it is left alone. */
	error_free(err);
	return 0;
}

static void compose(const struct registry_sources *list, const struct pointer *pointer,
		    struct buf *out)
{
	struct registry_sources borrowed = { 0 };

	VEC_EACH(source, list)
		if (source->manager == pointer->manager && !source->system)
			*VEC_PUSH(&borrowed) = *source;
	if (borrowed.len) {
		buf_format(out, "%s\n", pointer->mark);
		pointer->write(&borrowed, out);
	}
	free(borrowed.items);
}

int registries_point(const struct registry_sources *list, const char *home, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, home, err);

	if (dir < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(in_home); i++) {
		auto_buf content = { 0 };

		compose(list, &in_home[i], &content);
		if (put(dir, &in_home[i], &content, err) < 0)
			return err_wrap(err, "cannot write %s/%s", home, in_home[i].path);
	}
	return 0;
}

#include "worktree/warm/installed.h"

#include <ctype.h>
#include <string.h>

#include "base/fs.h"
#include "base/json.h"
#include "base/path.h"
#include "base/str.h"

enum { FILE_LIMIT = 128 * 1024 * 1024 };

/* Each package as one string, which holds all that tells it from another version. */
struct packages {
	struct strv all;
	struct strv needed;          /* in a lock file: those that every platform installs */
	struct strv for_development; /* the same, unless the user has left them all out */
};

static void packages_free(struct packages *packages)
{
	strv_free(&packages->all);
	strv_free(&packages->needed);
	strv_free(&packages->for_development);
}

static bool is_set(const cJSON *object, const char *key)
{
	return cJSON_IsTrue(json_get(object, key));
}

static cJSON *parse(const char *text)
{
	cJSON *json = NULL;

	return json_parse(text, strlen(text), &json, NULL) == 0 ? json : NULL;
}

static const cJSON *first_in(const cJSON *json, const char *key)
{
	const cJSON *list = json_get(json, key);

	return list ? list->child : NULL;
}

/* The lock file and the record have the same form. A lock file of version 1 lists no packages. */
static void read_npm(char *text, struct packages *packages)
{
	auto_json cJSON *json = parse(text);

	for (const cJSON *one = first_in(json, "packages"); one; one = one->next) {
		if (!one->string || !strstr(one->string, "node_modules/"))
			continue;
		const char *resolved = str_or(json_get_string(one, "resolved"), "");
		/* A registry's address may differ, but a git commit must not. */
		auto_free char *package = str_format("%s %s%s", one->string,
						     str_or(json_get_string(one, "version"), ""),
						     resolved + strcspn(resolved, "#"));

		strv_add(&packages->all, package);
		if (!is_set(one, "optional") && !is_set(one, "devOptional") &&
		    !is_set(one, "peer") && !is_set(one, "extraneous"))
			strv_add(is_set(one, "dev") ? &packages->for_development
						    : &packages->needed,
				 package);
	}
}

/* Likewise. A newer pnpm puts a document about its own version first, in the lock file alone. */
static void read_pnpm(char *text, struct packages *packages)
{
	for (char *next; (next = strstr(text, "\n---")) && strstr(next, "lockfileVersion");)
		text = next + 1;
	for (char *line; (line = str_next(&text, '\n'));) {
		const char *entry = str_trim(line);

		if (str_starts(entry, "resolution:") || str_starts(entry, "version:")) {
			strv_add(&packages->all, entry);
			strv_add(&packages->needed, entry);
		}
	}
}

static char *between_quotes(const char *text)
{
	const char *start = strchr(text, '"');

	return start ? str_ndup(start + 1, strcspn(start + 1, "\"")) : str_dup("");
}

/* Yarn 1 names an address for each package, and later ones a resolution. */
static void read_yarn_lock(char *text, struct packages *packages)
{
	bool is_pending = false;

	for (char *line; (line = str_next(&text, '\n'));) {
		if (str_starts(line, "  resolved ") || str_starts(line, "  resolution: ")) {
			strv_add_owned(&packages->all, between_quotes(line));
			strv_add_owned(&packages->needed, between_quotes(line));
			is_pending = true;
		} else if (is_pending && str_starts(line, "  conditions: ")) {
			free(packages->needed.items[--packages->needed.len]);
			packages->needed.items[packages->needed.len] = NULL;
			is_pending = false;
		}
	}
}

static void read_yarn_integrity(char *text, struct packages *packages)
{
	auto_json cJSON *json = parse(text);

	for (const cJSON *one = first_in(json, "lockfileEntries"); one; one = one->next)
		if (str_or(cJSON_GetStringValue(one), NULL))
			strv_add(&packages->all, cJSON_GetStringValue(one));
}

/* Its keys are resolutions, some with "virtual:HASH#" after the name. */
static void read_yarn_state(char *text, struct packages *packages)
{
	for (char *line; (line = str_next(&text, '\n'));) {
		if (*line != '"')
			continue;
		char *package = between_quotes(line);
		char *virtual = strstr(package, "@virtual:");
		const char *rest = virtual ? strchr(virtual, '#') : NULL;
		if (rest)
			memmove(virtual + 1, rest + 1, strlen(rest + 1) + 1);
		strv_add_owned(&packages->all, package);
	}
}

static void read_composer(char *text, struct packages *packages)
{
	auto_json cJSON *json = parse(text);

	for (const char *const *key = ARGV("packages", "packages-dev"); *key; key++) {
		for (const cJSON *one = first_in(json, *key); one; one = one->next) {
			auto_free char *package = str_format(
				"%s %s %s", str_or(json_get_string(one, "name"), ""),
				str_or(json_get_string(one, "version"), ""),
				str_or(json_get_string(json_get(one, "dist"), "reference"), ""));

			strv_add(&packages->all, package);
			strv_add(str_eq(*key, "packages") ? &packages->needed
							  : &packages->for_development,
				 package);
		}
	}
}

static const struct format {
	const char *lock, *record;
	void (*read_lock)(char *text, struct packages *packages);
	void (*read_record)(char *text, struct packages *packages);
} formats[] = {
	{ "package-lock.json", ".package-lock.json", read_npm, read_npm },
	{ "npm-shrinkwrap.json", ".package-lock.json", read_npm, read_npm },
	{ "pnpm-lock.yaml", ".pnpm/lock.yaml", read_pnpm, read_pnpm },
	{ "yarn.lock", ".yarn-integrity", read_yarn_lock, read_yarn_integrity },
	{ "yarn.lock", ".yarn-state.yml", read_yarn_lock, read_yarn_state },
	{ "composer.lock", "composer/installed.json", read_composer, read_composer },
};

static size_t count_in(const struct strv *wanted, const struct strv *sorted)
{
	size_t count = 0;

	VEC_EACH(package, wanted)
		count += strv_search(sorted, *package);
	return count;
}

/* Yarn installs a package that it patches under the patch's name alone. */
static bool is_patched(const char *package, const struct strv *installed)
{
	auto_free char *start =
		str_format("%.*s@patch:", (int)strcspn(package + 1, "@") + 1, package);

	VEC_EACH(other, installed)
		if (str_starts(*other, start))
			return true;
	return false;
}

static bool record_matches(const struct format *format, char *lock, char *record)
{
	AUTO(packages) locked = { 0 };
	AUTO(packages) installed = { 0 };

	format->read_lock(lock, &locked);
	format->read_record(record, &installed);
	if (!locked.all.len && format->read_lock == read_npm)
		return true;
	strv_sort(&locked.all);
	strv_sort(&installed.all);
	VEC_EACH(package, &locked.needed)
		if (**package && !strv_search(&installed.all, *package) &&
		    !is_patched(*package, &installed.all))
			return false;
	size_t for_development = count_in(&locked.for_development, &installed.all);
	return count_in(&installed.all, &locked.all) == installed.all.len &&
	       (!for_development || for_development == locked.for_development.len);
}

/* `npm install --package-lock-only` rewrites the record, and installs nothing. */
static bool npm_record_is_true(int top, const char *folder, const char *text)
{
	auto_free char *project = path_dirname(folder);
	auto_json cJSON *json = parse(text);

	for (const cJSON *one = first_in(json, "packages"); one && one->string; one = one->next) {
		auto_free char *path = str_format("%s/%s/package.json", project, one->string);
		const char *version = json_get_string(one, "version");
		auto_buf manifest = { 0 };

		if (!version || !strstr(one->string, "node_modules/") || is_set(one, "optional") ||
		    str_starts(one->string, "../"))
			continue;
		if (fs_read_beneath(top, path, FILE_LIMIT, &manifest, NULL) < 0 ||
		    !strstr(buf_str(&manifest), version))
			return false;
	}
	return true;
}

/* As Python compares them: "Foo.Bar" is "foo_bar", and "1.0.0+cpu" is "1". */
static char *python_package(const char *name, size_t name_len, const char *version)
{
	char *package = str_format("%.*s %.*s", (int)name_len, name,
				   (int)strcspn(version, "+-\"; \\\r"), version);

	for (size_t i = 0; i < name_len; i++)
		package[i] =
			(char)(strchr("-.", package[i]) ? '_' : tolower((unsigned char)package[i]));
	while (str_ends(package, ".0"))
		package[strlen(package) - 2] = '\0';
	return package;
}

/* `name==version` in a list of requirements, or the two keys one after the other in TOML. */
static void read_python_pins(char *text, struct strv *pins)
{
	const char *name = NULL;

	for (char *line; (line = str_next(&text, '\n')); name = str_after(line, "name = \"")) {
		const char *version = str_after(line, "version = \"");
		size_t len = strcspn(line, "= [#");

		if (name && version)
			strv_add_owned(pins, python_package(name, strcspn(name, "\""), version));
		else if (str_starts(line + len, "==") && !strchr(line, '*'))
			strv_add_owned(pins, python_package(line, len, line + len + 2));
	}
}

static bool is_pinned_otherwise(const char *package, const struct strv *pins)
{
	auto_free char *name = str_ndup(package, strcspn(package, " ") + 1);

	if (strv_has(pins, package))
		return false;
	VEC_EACH(pin, pins)
		if (str_starts(*pin, name))
			return true;
	return false;
}

/* A lock file also lists what other platforms and extras need, so only versions can be judged. */
static bool python_matches(int top, const char *folder, char *lock)
{
	auto_free char *path = path_join(folder, "lib");
	auto_close int lib = fs_open_beneath(top, path, O_DIRECTORY, NULL);
	auto_strv pythons = { 0 };
	auto_strv names = { 0 };
	auto_strv pins = { 0 };

	read_python_pins(lock, &pins);
	if (lib >= 0)
		fs_list(lib, &pythons, NULL);
	VEC_EACH(python, &pythons) {
		auto_free char *below = path_join(*python, "site-packages");
		auto_close int site = fs_open_beneath(lib, below, O_DIRECTORY, NULL);

		if (site >= 0)
			fs_list(site, &names, NULL);
	}
	VEC_EACH(name, &names) {
		size_t len = strcspn(*name, "-");

		if (!str_ends(*name, ".dist-info") || len > strlen(*name) - strlen(".dist-info"))
			continue;
		(*name)[strlen(*name) - strlen(".dist-info")] = '\0';
		auto_free char *package = python_package(*name, len, *name + len + 1);
		if (is_pinned_otherwise(package, &pins))
			return false;
	}
	return true;
}

bool installed_matches(int top, const char *lock, const char *folder)
{
	const char *name = path_basename(lock);
	auto_buf locked = { 0 };

	if (fs_read_beneath(top, lock, FILE_LIMIT, &locked, NULL) < 0)
		return true;
	if (str_in(name,
		   ARGV("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "requirements.txt")))
		return python_matches(top, folder, buf_str(&locked));
	for (const struct format *format = formats; format < formats + ARRAY_LEN(formats);
	     format++) {
		auto_free char *path = path_join(folder, format->record);
		auto_buf record = { 0 };

		if (str_eq(name, format->lock) &&
		    fs_read_beneath(top, path, FILE_LIMIT, &record, NULL) == 0)
			return record_matches(format, buf_str(&locked), buf_str(&record)) &&
			       (format->read_record != read_npm ||
				npm_record_is_true(top, folder, record.data));
	}
	return true;
}

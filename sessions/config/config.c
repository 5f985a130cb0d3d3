#include "sessions/config/config.h"

#include <errno.h>
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/config/keys.h"

/* One file on its way into a config. */
struct layer {
	struct config_file file;
	struct config *config;
	size_t first_source; /* those before it come from earlier layers */
	enum config_author author;
	struct config discarded; /* what does not count is checked all the same */
};

static void layer_free(struct layer *layer)
{
	json_document_free(&layer->file.document);
	config_free(&layer->discarded);
}

static void *field_of(struct config *config, const struct config_key *key)
{
	return (char *)config + key->offset;
}

const struct config_source *config_source(const struct config *config, const char *key)
{
	for (size_t i = config->sources.len; i > 0; i--)
		if (str_eq(config->sources.items[i - 1].key, key))
			return &config->sources.items[i - 1];
	return NULL;
}

static bool counts(enum config_author author, const struct config_key *key, const cJSON *value)
{
	bool tightens = key->type->tightens && key->type->tightens(value);

	if (author == AUTHOR_REPO)
		return tightens;
	return author != AUTHOR_ORGANISATION || key->type->form != FORM_SWITCH || tightens;
}

static int check_author(enum config_author author, const struct config_key *key, struct error *err)
{
	if (author == AUTHOR_TRUSTED_REPO && key->personal)
		return err_set(err, "a repository cannot set this: move it to your own settings");
	if (author == AUTHOR_ORGANISATION && !str_starts(key->name, "sandbox."))
		return err_set(err, "an organisation's policy can hold only sandbox settings");
	return 0;
}

static int set_key(struct layer *layer, const struct config_key *key, const cJSON *value,
		   struct error *err)
{
	const struct config_source *earlier = config_source(layer->config, key->name);
	unsigned line = json_line(&layer->file.document, value);

	if (!earlier || earlier < layer->config->sources.items + layer->first_source)
		earlier = config_source(&layer->discarded, key->name);
	/* The parser cannot see this one: a key that is given once nested and once with dots. */
	if (earlier)
		return err_set(err, "line %u: '%s' is repeated: it is already set on line %u", line,
			       key->name, earlier->line);
	if (check_author(layer->author, key, err) < 0)
		return config_fault(&layer->file, key->name, value, err);

	struct config *target =
		counts(layer->author, key, value) ? layer->config : &layer->discarded;
	if (target != layer->config && layer->author == AUTHOR_REPO)
		strv_add(&layer->config->untrusted, key->name);
	*VEC_PUSH(&target->sources) =
		(struct config_source){ key->name, str_dup(layer->file.path), line };
	return key->type->read(&layer->file, key->name, value, field_of(target, key), err);
}

/* Whether `name` continues `group` after a dot. */
static bool is_below(const char *name, const char *group)
{
	const char *rest = str_after(name, group);

	return rest && *rest == '.';
}

static int unknown_key(const struct layer *layer, const char *name, const cJSON *value,
		       struct error *err)
{
	auto_strv known = { 0 };

	for (const struct config_key *key = config_keys; key->name; key++) {
		if (is_below(name, key->name)) {
			error_set(err, ERROR_FAILURE,
				  "its value cannot be split up with dots: nest it");
			return config_fault(&layer->file, key->name, value, err);
		}
	}
	/* The slip may be in the name of a group. */
	config_key_names(cJSON_IsObject(value), &known);
	strv_sort(&known);
	return config_unknown_key(&layer->file, name, value, strv_argv(&known), err);
}

/* The key called `name`, else the first one in the group of that name, else NULL. */
static const struct config_key *find_key(const char *name)
{
	for (const struct config_key *key = config_keys; key->name; key++)
		if (str_eq(key->name, name) || is_below(key->name, name))
			return key;
	return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the names in the table */
static int read_group(struct layer *layer, const char *group, const cJSON *object,
		      struct error *err)
{
	if (!cJSON_IsObject(object)) {
		error_set(err, ERROR_FAILURE, "must be an object in braces, not %s",
			  json_kind(object));
		return config_fault(&layer->file, str_or(group, "the settings"), object, err);
	}
	for (const cJSON *value = object->child; value; value = value->next) {
		auto_free char *name =
			str_format("%s%s%s", group, *group ? "." : "", value->string);
		const struct config_key *key = find_key(name);

		if (!key)
			return unknown_key(layer, name, value, err);
		if ((str_eq(key->name, name) ? set_key(layer, key, value, err)
					     : read_group(layer, name, value, err)) < 0)
			return -1;
	}
	return 0;
}

int config_apply_as(struct config *config, enum config_author author, const char *file,
		    const char *bytes, size_t len, struct error *err)
{
	static const enum config_layer layers[] = {
		[AUTHOR_USER] = LAYER_USER,
		[AUTHOR_REPO] = LAYER_REPO,
		[AUTHOR_TRUSTED_REPO] = LAYER_REPO,
		[AUTHOR_ORGANISATION] = LAYER_FLOOR,
	};
	AUTO(layer)
	layer = { .file = { .path = file, .layer = layers[author] },
		  .config = config,
		  .first_source = config->sources.len,
		  .author = author };
	struct json_document *document = &layer.file.document;

	if (json_parse_relaxed(bytes, len, document, err) < 0 ||
	    (document->root && read_group(&layer, "", document->root, err) < 0))
		return err_wrap(err, "%s", file);
	return 0;
}

static int set_defaults(struct config *config, struct error *err)
{
	static const struct config_file defaults = { .path = "defaults" };

	for (const struct config_key *key = config_keys; key->name; key++) {
		auto_json cJSON *value = NULL;

		if (key->initial &&
		    (json_parse(key->initial, strlen(key->initial), &value, err) < 0 ||
		     key->type->read(&defaults, key->name, value, field_of(config, key), err) < 0))
			return -1;
	}
	return 0;
}

int config_apply_file(struct config *config, enum config_author author, const char *path,
		      struct error *err)
{
	auto_buf content = { 0 };
	auto_error cause = { 0 };

	if (fs_read(AT_FDCWD, path, CONFIG_MAX_BYTES, &content, &cause) == 0)
		return config_apply_as(config, author, path, content.data, content.len, err);
	/* A link to a file that is gone was meant to hold settings. */
	if (cause.errnum == ENOENT && !fs_exists(AT_FDCWD, path))
		return 0;
	return err_set(err, "%s", cause.message);
}

char *config_user_path(void)
{
	return path_xdg("XDG_CONFIG_HOME", ".config", "sessions/config.json");
}

int config_load(struct config *config, struct error *err)
{
	auto_free char *path = config_user_path();

	return config_load_from(config, path, err);
}

int config_load_from(struct config *config, const char *path, struct error *err)
{
	*config = (struct config){ 0 };
	if (set_defaults(config, err) < 0 ||
	    (path && config_apply_file(config, AUTHOR_USER, path, err) < 0)) {
		config_free(config);
		return -1;
	}
	return 0;
}

void config_free(struct config *config)
{
	for (const struct config_key *key = config_keys; key->name; key++)
		if (key->type->release)
			key->type->release(field_of(config, key));
	VEC_EACH(source, &config->sources)
		free(source->file);
	free(config->sources.items);
	sandbox_settings_free(&config->sandbox);
	strv_free(&config->untrusted);
	*config = (struct config){ 0 };
}

#include "cmd/completion/offers.h"

#include <glob.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "cmd/cli/context.h"
#include "sessions/config/values.h"
#include "sessions/gateway/requests/approvals.h"
#include "sessions/presets/preset.h"

enum { MEANING_WIDTH = 100 };

static void candidate_free(struct candidate *candidate)
{
	free(candidate->word);
	free(candidate->meaning);
}

static char *first_line(const char *text)
{
	auto_free char *line = str_ndup(text, strcspn(text, "\n"));
	auto_free char *shown = text_printable(line);

	return text_truncate(shown, MEANING_WIDTH);
}

void offer_add(struct offer *offer, const char *word, const char *meaning)
{
	auto_free char *shown = text_printable(word);

	if (!*word || !str_eq(shown, word))
		return;
	*VEC_PUSH(offer) = (struct candidate){ STEAL(shown), meaning ? first_line(meaning) : NULL };
}

void offer_add_all(struct offer *offer, const char *const *words)
{
	for (; words && *words; words++)
		offer_add(offer, *words, NULL);
}

void offer_drop(struct offer *offer, const struct strv *words)
{
	size_t kept = 0;

	VEC_EACH(candidate, offer) {
		if (strv_has(words, candidate->word))
			candidate_free(candidate);
		else
			offer->items[kept++] = *candidate;
	}
	offer->len = kept;
}

const char *offer_kind_name(const struct offer *offer)
{
	static const char *const names[] = {
		[OFFER_WORDS] = "words",
		[OFFER_FILES] = "files",
		[OFFER_FOLDERS] = "folders",
		[OFFER_PROGRAM] = "program",
	};

	return names[offer->kind];
}

void offer_free(struct offer *offer)
{
	VEC_EACH(candidate, offer)
		candidate_free(candidate);
	free(offer->items);
	free(offer->lead);
	*offer = (struct offer){ 0 };
}

char *completion_expand_path(const char *word)
{
	size_t len = strcspn(word, "/");
	auto_free char *first = str_ndup(word, len);
	const char *value = *first == '$' ? getenv(first + 1) : NULL;

	if (str_eq(first, "~"))
		value = path_home();
	return str_format("%s%s", str_or(value, first), word + len);
}

void completion_add_paths(struct offer *offer, const char *typed, bool folders_only)
{
	const char *slash = strrchr(typed, '/');
	const char *leaf = slash ? slash + 1 : typed;
	auto_free char *folder = str_ndup(typed, (size_t)(leaf - typed));
	auto_close int fd = fs_open_dir(AT_FDCWD, str_or(folder, "."), NULL);
	auto_strv names = { 0 };

	if (fd < 0 || fs_list(fd, &names, NULL) < 0)
		return;
	VEC_EACH(name, &names) {
		bool is_folder = fs_is_dir(fd, *name);
		auto_free char *path = str_format("%s%s%s", folder, *name, is_folder ? "/" : "");

		if ((**name != '.' || *leaf == '.') && (is_folder || !folders_only))
			offer_add(offer, path, NULL);
	}
}

/* Without a store there is no session's tree that git would have to be kept out of. */
static bool look_around(struct context *context)
{
	auto_free char *root = store_usual_root();
	auto_error ignored = { 0 };

	if (!root || !store_exists(root))
		return repo_discover(&context->scope.repo, &ignored) == 0;
	return store_open(&context->store, root, &ignored) == 0 &&
	       scope_find(&context->store, &context->scope, &ignored) == 0;
}

static void find_sessions(struct context *context, struct sessions *list)
{
	auto_error ignored = { 0 };

	if (look_around(context) && context->store.root)
		scope_sessions(&context->store, &context->scope, false, list, &ignored);
}

void completion_add_sessions(struct offer *offer, bool removed)
{
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	auto_strv seen = { 0 };

	find_sessions(&context, &list);
	/* Newest first: of removed sessions with one name, that is the one meant. */
	for (size_t i = list.len; i--;) {
		const struct session_row *row = &list.items[i].row;

		if ((row->state == STATE_REMOVED) != removed || strv_has(&seen, row->name))
			continue;
		strv_add(&seen, row->name);
		offer_add(offer, row->name,
			  context_spans_repos(&context, false) ? row->repo_path : row->prompt);
	}
}

void completion_add_requests(struct offer *offer)
{
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };

	find_sessions(&context, &list);
	VEC_EACH(session, &list) {
		AUTO(open_requests) waiting = { 0 };
		auto_error ignored = { 0 };

		approvals_list(&context.store, session, &waiting, &ignored);
		VEC_EACH(request, &waiting)
			offer_add(offer, request->id, session->row.name);
	}
}

void completion_add_refs(struct offer *offer, bool branches_only)
{
	AUTO(context) context = { 0 };
	auto_error ignored = { 0 };
	auto_strv names = { 0 };

	if (look_around(&context) &&
	    scope_ref_names(&context.scope, branches_only, &names, &ignored) == 0)
		offer_add_all(offer, strv_argv(&names));
}

void completion_add_agents(struct offer *offer, const char *suffix)
{
	AUTO(config) config = { 0 };
	auto_error ignored = { 0 };
	auto_strv names = { 0 };

	agent_preset_names(config_load(&config, &ignored) == 0 ? config.agents : NULL, &names);
	VEC_EACH(name, &names) {
		auto_free char *word = str_format("%s%s", *name, suffix);

		offer_add(offer, word, NULL);
	}
}

void completion_add_variables(struct offer *offer)
{
	for (char **entry = environ; *entry; entry++) {
		auto_free char *name = str_ndup(*entry, strcspn(*entry, "="));

		offer_add(offer, name, NULL);
	}
}

void completion_add_settings(struct offer *offer)
{
	auto_strv keys = { 0 };

	config_select(NULL, &keys, NULL);
	offer_add_all(offer, strv_argv(&keys));
}

bool completion_is_switch(const char *key)
{
	auto_json cJSON *yes = cJSON_CreateTrue();
	auto_strv keys = { 0 };
	auto_error ignored = { 0 };

	return config_select(key, &keys, &ignored) == 0 && strv_has(&keys, key) &&
	       config_value_check(key, yes, &ignored) == 0;
}

#define BLANKS " \t\r"

enum {
	MAX_FILE_BYTES = 1024 * 1024,
	MAX_FILES = 256,
};

struct search {
	struct strv files; /* grows as they are read */
	struct strv hosts;
};

static void search_free(struct search *search)
{
	strv_free(&search->files);
	strv_free(&search->hosts);
}

/* As in ssh, a relative path starts at ~/.ssh. */
static void include(struct search *search, const char *pattern)
{
	auto_free char *written =
		str_format("%s%s", strchr("/~", *pattern) ? "" : "~/.ssh/", pattern);
	auto_free char *path = completion_expand_path(written);
	glob_t found = { 0 };

	if (glob(path, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			strv_add_unique(&search->files, found.gl_pathv[i]);
	globfree(&found);
}

/* Cut the next argument, which may be in double quotes, off *rest. NULL at the end or a comment. */
static char *next_argument(char **rest)
{
	if (!*rest)
		return NULL;
	*rest += strspn(*rest, BLANKS "=");
	if (!**rest || **rest == '#')
		return NULL;
	if (**rest != '"')
		return strsep(rest, BLANKS "=");
	(*rest)++;
	return strsep(rest, "\"");
}

static void read_line(struct search *search, char *line)
{
	const char *keyword = next_argument(&line);

	for (const char *word = NULL; keyword && (word = next_argument(&line));) {
		if (strcasecmp(keyword, "Include") == 0)
			include(search, word);
		else if (strcasecmp(keyword, "Host") == 0 && !strpbrk(word, "*?!"))
			strv_add(&search->hosts, word);
	}
}

void completion_add_hosts(struct offer *offer)
{
	AUTO(search) search = { 0 };

	include(&search, "config");
	for (size_t i = 0; i < search.files.len && i < MAX_FILES; i++) {
		auto_buf text = { 0 };

		if (fs_read(AT_FDCWD, search.files.items[i], MAX_FILE_BYTES, &text, NULL) < 0)
			continue;
		for (char *rest = buf_str(&text), *line = NULL; (line = str_next(&rest, '\n'));)
			read_line(&search, line);
	}
	strv_sort(&search.hosts);
	offer_add_all(offer, strv_argv(&search.hosts));
}

#include "sessions/agents/transcript.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/json.h"
#include "base/path.h"
#include "base/str.h"
#include "base/strv.h"
#include "base/text.h"
#include "base/toml.h"
#include "base/walk.h"
#include "sessions/agents/home.h"
#include "worktree/files/processes.h"

enum { FOLDER_KEY_LIMIT = 200 };

static const struct transcript_format formats[] = {
	{
		.agent = "claude",
		.variable = "CLAUDE_CONFIG_DIR",
		.state = ".claude",
		.layout = TRANSCRIPT_BY_FOLDER,
		.folders = ARGV("projects"),
		.pid_folder = "sessions",
	},
	{
		.agent = "codex",
		.variable = "CODEX_HOME",
		.state = ".codex",
		.layout = TRANSCRIPT_BY_DATE,
		.folders = ARGV("sessions", "archived_sessions"),
		.names_provider = true,
	},
};

const struct transcript_format *transcript_format_of(const char *agent, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LEN(formats); i++)
		if (str_eq(formats[i].agent, agent))
			return &formats[i];
	error_set(err, ERROR_FAILURE,
		  "only conversations of claude and codex can be moved, not those of '%s'", agent);
	return NULL;
}

bool transcript_id_is_valid(const char *id)
{
	for (const char *shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"; *shape; shape++, id++)
		if (!*id || !strchr(*shape == 'x' ? "0123456789abcdef" : "-", *id))
			return false;
	return !*id;
}

int transcript_parse_spec(const char *spec, const struct transcript_format **format, char **id,
			  struct error *err)
{
	const char *colon = strchr(spec, ':');

	if (!colon || colon == spec)
		return err_usage(err, "'%s' is not AGENT:ID: write codex:ID or claude:ID", spec);
	auto_free char *agent = str_ndup(spec, (size_t)(colon - spec));
	auto_free char *lower = str_format("%s", colon + 1);
	for (char *c = lower; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	*format = transcript_format_of(agent, err);
	if (!*format)
		return -1;
	if (!transcript_id_is_valid(lower))
		return err_usage(err,
				 "'%s' is not a conversation's id: give the UUID that /status "
				 "shows in %s",
				 colon + 1, agent);
	*id = STEAL(lower);
	return 0;
}

bool transcript_is_named(const struct transcript_format *format, const char *name, const char *id)
{
	const char *start = strstr(name, id);

	if (!start || !str_in(start + strlen(id), ARGV(".jsonl", ".jsonl.zst")))
		return false;
	return format->layout == TRANSCRIPT_BY_DATE ? str_starts(name, "rollout-") : start == name;
}

/*
 * Claude Code's own key differs for a very long or non-ASCII path. That only keeps the conversation
 * out of its picker: given an id, it looks in every folder.
 */
static char *folder_key(const char *folder)
{
	char *key = str_ndup(folder, strnlen(folder, FOLDER_KEY_LIMIT));

	for (char *c = key; *c; c++)
		if (!isascii(*c) || !isalnum((unsigned char)*c))
			*c = '-';
	return key;
}

char *transcript_path(const struct transcript_format *format, const char *id, const char *folder,
		      time_t when)
{
	char dated[sizeof("YYYY/MM/DD/rollout-YYYY-MM-DDTHH-MM-SS")] = "";
	struct tm parts = { 0 };

	if (format->layout == TRANSCRIPT_BY_FOLDER) {
		auto_free char *key = folder_key(folder);

		return str_format("%s/%s/%s.jsonl", format->folders[0], key, id);
	}
	gmtime_r(&when, &parts);
	strftime(dated, sizeof(dated), "%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S", &parts);
	return str_format("%s/%s-%s.jsonl", format->folders[0], dated, id);
}

int transcript_check(const struct transcript_format *format, const char *id,
		     const struct buf *content, struct error *err)
{
	const char *end = content->len ? memchr(content->data, '\n', content->len) : NULL;
	auto_json cJSON *first = NULL;

	if (!end)
		return err_set(err, "it holds no whole record");
	if (format->layout != TRANSCRIPT_BY_DATE)
		return 0;
	/* Codex indexes a file by the id inside, so a false one would hide another conversation. */
	if (json_parse(content->data, (size_t)(end - content->data), &first, err) < 0)
		return -1;
	if (!str_eq(json_get_string(first, "type"), "session_meta") ||
	    !str_eq(json_get_string(json_get_object(first, "payload"), "id"), id))
		return err_set(err, "its first record does not name the conversation %s", id);
	return 0;
}

bool transcript_contains(const struct buf *longer, const struct buf *shorter)
{
	return shorter->len <= longer->len &&
	       (!shorter->len || memcmp(longer->data, shorter->data, shorter->len) == 0);
}

/*
 * A transcript records the folder and the permissions of its last turn, and a plain resume takes
 * them up again. Inside our sandbox those were "anything goes", so the command sets them all.
 */
char *transcript_resume_command(const struct transcript_format *format, const char *id,
				const char *folder)
{
	auto_free char *word = text_shell_word(folder);

	if (format->layout == TRANSCRIPT_BY_FOLDER)
		return str_format("cd %s && %s --permission-mode default --resume %s", word,
				  format->agent, id);
	return str_format(
		"%s resume --cd %s --sandbox workspace-write --ask-for-approval on-request %s",
		format->agent, word, id);
}

#define KEY "\"model_provider"

/*
 * The next provider's name from `from` on, as written between its quotes, or NULL. What was said
 * in the conversation cannot match, since quotes within a JSON string are escaped.
 */
static const char *next_name(const struct buf *content, const char *from, size_t *len)
{
	const char *end = content->data + content->len;

	while ((from = memmem(from, (size_t)(end - from), KEY, strlen(KEY)))) {
		from += strlen(KEY);
		const char *name = str_after(str_or(str_after(from, "_id"), from), "\":\"");

		*len = name ? strcspn(name, "\"\\\n") : 0;
		if (name && name[*len] == '"')
			return name;
	}
	return NULL;
}

char *provider_of_transcript(const struct buf *content)
{
	size_t len = 0;
	const char *name = content->len ? next_name(content, content->data, &len) : NULL;

	return name ? str_ndup(name, len) : str_dup(PROVIDER_DEFAULT);
}

char *provider_of_config(const char *toml)
{
	AUTO(toml_statements) list = { 0 };
	char *name = NULL;

	toml_split(toml, &list);
	VEC_EACH(statement, &list)
		if (!name && statement->path.len == 1 &&
		    str_eq(*statement->path.items, "model_provider"))
			name = toml_string(statement);
	return name ? name : str_dup(PROVIDER_DEFAULT);
}

void provider_exchange(const struct buf *content, const char *provider, struct buf *out)
{
	const char *from = content->data;
	size_t len = 0;

	if (!content->len)
		return;
	for (const char *name; (name = next_name(content, from, &len)); from = name + len) {
		buf_add(out, from, (size_t)(name - from));
		buf_add_str(out, provider);
	}
	buf_add(out, from, content->len - (size_t)(from - content->data));
}

struct search {
	struct walker walker;
	const struct transcript_format *format;
	const char *id;
	const char *folder; /* the path of the one being walked */
	struct transcript_file *file;
};

int transcript_host_state(const struct transcript_format *format, char **state, struct error *err)
{
	const char *named = str_or(getenv(format->variable), NULL);

	if (!named && !path_home())
		return err_set(err, "there is no home folder: set HOME or %s", format->variable);
	*state = named ? str_dup(named) : path_join(path_home(), format->state);
	return 0;
}

static int read_entry(struct search *search, const struct walk_entry *entry, struct error *err)
{
	struct transcript_file *file = search->file;
	auto_free char *path = path_join(search->folder, entry->path);

	if (file->path)
		return err_set(err, "both '%s' and '%s' are its transcript: move one away",
			       file->path, path);
	if (str_ends(path, ".zst"))
		return err_set(err, "'%s' is compressed: unpack it with `zstd -d --rm`", path);
	if (!S_ISREG(entry->stat.stx_mode))
		return err_set(err, "'%s' is not a regular file", path);
	if (entry->stat.stx_size > TRANSCRIPT_LIMIT)
		return err_set(err, "'%s' is larger than %d MiB", path, TRANSCRIPT_LIMIT >> 20);
	if (fs_read_beneath(entry->dir_fd, entry->name, TRANSCRIPT_LIMIT, &file->content, err) < 0)
		return -1;
	if (transcript_check(search->format, search->id, &file->content, err) < 0)
		return err_wrap(err, "'%s' is not a transcript", path);
	file->path = STEAL(path);
	return 0;
}

static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	struct search *search = CONTAINER_OF(self, struct search, walker);

	if (!transcript_is_named(search->format, entry->name, search->id))
		return WALK_ON;
	return read_entry(search, entry, err) < 0 ? WALK_FAIL : WALK_ON;
}

/* `fd` and errno are what an attempt to open `folder` gave. */
static int search_folder(struct search *search, int fd, const char *folder, struct error *err)
{
	if (fd < 0 && errno == ELOOP)
		return err_set(err, "'%s' lies behind a symbolic link", folder);
	if (fd < 0)
		return errno == ENOENT ? 0 : err_sys(err, "cannot open '%s'", folder);
	search->walker.visit = visit;
	search->folder = folder;
	return walk(fd, &search->walker, err);
}

int transcript_read_host(const struct transcript_format *format, const char *id, const char *state,
			 struct transcript_file *file, struct error *err)
{
	struct search search = { .format = format, .id = id, .file = file };

	for (const char *const *name = format->folders; *name; name++) {
		auto_free char *folder = path_join(state, *name);
		auto_close int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (search_folder(&search, fd, folder, err) < 0)
			return -1;
	}
	return 0;
}

int transcript_read_home(const struct transcript_format *format, const char *id, const char *home,
			 struct transcript_file *file, struct error *err)
{
	struct search search = { .format = format, .id = id, .file = file };
	auto_close int home_fd = fs_open_dir(AT_FDCWD, home, err);

	if (home_fd < 0)
		return -1;
	for (const char *const *name = format->folders; *name; name++) {
		auto_free char *below = path_join(format->state, *name);
		auto_free char *folder = path_join(home, below);
		auto_close int fd = fs_open_beneath(home_fd, below, O_RDONLY | O_DIRECTORY, NULL);

		if (search_folder(&search, fd, folder, err) < 0)
			return -1;
	}
	return 0;
}

int transcript_create(const char *path, const struct buf *content, struct error *err)
{
	auto_free char *folder = path_dirname(path);
	auto_free char *draft = str_format("%s/.sessions-%d", folder, getpid());

	if (fs_mkdirs(AT_FDCWD, folder, 0700, err) < 0 ||
	    fs_replace(AT_FDCWD, draft, content->data, content->len, 0600, err) < 0)
		return -1;
	if (fs_rename(AT_FDCWD, draft, AT_FDCWD, path, err) < 0) {
		unlink(draft);
		return -1;
	}
	return fs_sync_dir(AT_FDCWD, folder, err);
}

/* The repository's set-up commands may have run in the home already. */
int transcript_create_in_home(const struct transcript_format *format, const char *home,
			      const char *path, const struct buf *content, struct error *err)
{
	auto_free char *below = path_join(format->state, path);

	if (fs_mkdirs(AT_FDCWD, home, 0700, err) < 0)
		return -1;
	auto_close int top = fs_open_dir(AT_FDCWD, home, err);
	auto_close int fd = top < 0 ? -1 : home_open_parent(top, below, err);
	if (fd < 0)
		return -1;
	return fs_replace(fd, path_basename(path), content->data, content->len, 0600, err);
}

/*
 * Replacing the file would drop the turns of an agent that opened it this very moment. An append
 * that is cut short leaves a beginning of `rest`, which the next one completes.
 */
int transcript_extend(const struct transcript_file *file, const struct buf *rest, struct error *err)
{
	auto_close int fd = open(file->path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
	size_t known = file->content.len;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return err_sys(err, "cannot open '%s'", file->path);
	if ((size_t)st.st_size != known)
		return err_refuse(err, "'%s' is being written: close the program that has it open",
				  file->path);
	if (fs_write_fd(fd, rest->data, rest->len) < 0 || fsync(fd) < 0 || close(fd_steal(&fd)) < 0)
		return err_sys(err, "cannot write '%s'", file->path);
	return 0;
}

void transcript_file_free(struct transcript_file *file)
{
	free(file->path);
	buf_free(&file->content);
	*file = (struct transcript_file){ 0 };
}

enum {
	RECORD_LIMIT = 64 * 1024,
	/* Fields of /proc/PID/stat, counted from the one after the program's name. */
	FIELD_STATE = 0,
	FIELD_START = 19,
};

/* A pid file outlives a crash, and its pid may be another process's by now: `start` tells. */
static bool is_alive(int64_t pid, const char *start)
{
	auto_free char *path = str_format("/proc/%" PRId64 "/stat", pid);
	auto_buf line = { 0 };
	auto_strv fields = { 0 };

	if (fs_read(AT_FDCWD, path, RECORD_LIMIT, &line, NULL) < 0)
		return false;
	const char *name_end = strrchr(buf_str(&line), ')');
	strv_split(&fields, name_end ? name_end + 1 : "", ' ');
	return fields.len > FIELD_START && !str_eq(fields.items[FIELD_STATE], "Z") &&
	       (!start || str_eq(fields.items[FIELD_START], start));
}

/* The live process that this pid file gives for the conversation, or 0. */
static int64_t registered_pid(int dir_fd, const char *name, const char *id)
{
	auto_buf text = { 0 };
	auto_json cJSON *record = NULL;
	int64_t pid = 0;

	if (!str_ends(name, ".json") ||
	    fs_read_beneath(dir_fd, name, RECORD_LIMIT, &text, NULL) < 0 ||
	    json_parse(buf_str(&text), text.len, &record, NULL) < 0 ||
	    !str_eq(json_get_string(record, "sessionId"), id) || !json_get_int(record, "pid", &pid))
		return 0;
	return is_alive(pid, json_get_string(record, "procStart")) ? pid : 0;
}

/* Claude Code opens its transcript only for each write, but keeps a pid file. */
static char *find_registered(const struct transcript_format *format, const char *id,
			     const char *state)
{
	auto_free char *folder = path_join(state, format->pid_folder);
	auto_close int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	auto_strv names = { 0 };

	if (fd >= 0)
		fs_list(fd, &names, NULL);
	for (size_t i = 0; i < names.len; i++) {
		int64_t pid = registered_pid(fd, names.items[i], id);

		if (pid)
			return str_format("%s (pid %" PRId64 ")", format->agent, pid);
	}
	return NULL;
}

static char *find_holder(const char *path)
{
	AUTO(tree_users) users = { 0 };

	tree_users_scan(&users, ARGV(path));
	return tree_users_find(&users, path);
}

int transcript_require_closed(const struct transcript_format *format, const char *id,
			      const char *state, const char *path, struct error *err)
{
	auto_free char *who = format->pid_folder ? find_registered(format, id, state) : NULL;

	if (!who && path)
		who = find_holder(path);
	return who ? err_refuse(err, "%s has the conversation open: close it and try again", who)
		   : 0;
}

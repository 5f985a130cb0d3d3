#include "sessions/agents/handoff.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/agents/api_key.h"
#include "sessions/agents/transcript.h"
#include "sessions/presets/record.h"
#include "sessions/store/locks.h"
#include "worktree/archive/archive.h"

enum { CONFIG_LIMIT = 4 * 1024 * 1024 };

/* The host's side of one conversation. */
struct outside {
	const struct transcript_format *format;
	char *state;
	struct transcript_file file;
};

static void outside_free(struct outside *outside)
{
	free(outside->state);
	transcript_file_free(&outside->file);
}

static int outside_read(struct outside *outside, const char *id, struct error *err)
{
	const struct transcript_format *format = outside->format;

	if (transcript_host_state(format, &outside->state, err) < 0 ||
	    transcript_read_host(format, id, outside->state, &outside->file, err) < 0)
		return -1;
	return transcript_require_closed(format, id, outside->state, outside->file.path, err);
}

int takeover_find(struct takeover *takeover, const char *spec, struct error *err)
{
	AUTO(outside) outside = { 0 };

	if (transcript_parse_spec(spec, &outside.format, &takeover->id, err) < 0)
		return -1;
	if (outside_read(&outside, takeover->id, err) < 0)
		return err_wrap(err, "cannot take over %s", spec);
	if (!outside.file.path)
		return err_set(err, "%s has no conversation %s in '%s': check the id, or set %s",
			       outside.format->agent, takeover->id, outside.state,
			       outside.format->variable);
	takeover->agent = str_dup(outside.format->agent);
	takeover->content = outside.file.content;
	outside.file.content = (struct buf){ 0 };
	return 0;
}

/* Give a transcript the provider of the side that it moves to. */
static void translate(const struct transcript_format *format, const struct buf *content,
		      const char *provider, struct buf *out)
{
	if (format->names_provider)
		provider_exchange(content, provider, out);
	else if (content->len)
		buf_add(out, content->data, content->len);
}

static int copy_in(const struct session *session, const struct takeover *takeover,
		   struct error *err)
{
	const struct transcript_format *format = transcript_format_of(takeover->agent, err);
	AUTO(agent_preset) preset = { 0 };
	auto_buf content = { 0 };

	if (!format || agent_preset_of(session, &preset, err) < 0)
		return -1;
	auto_free char *folder = workspace_start_folder(&session->space);
	auto_free char *below = transcript_path(format, takeover->id, folder, time(NULL));
	translate(format, &takeover->content,
		  agent_key_variable(&preset) ? PROVIDER_BROKER : PROVIDER_DEFAULT, &content);
	return transcript_create_in_home(format, session->space.home, below, &content, err);
}

int takeover_place(struct store *store, const struct session *session,
		   const struct takeover *takeover, struct error *err)
{
	if (!session->row.sandboxed)
		store_note(store, "With no sandbox, %s goes on in its own store.", takeover->agent);
	else if (copy_in(session, takeover, err) < 0)
		return err_wrap(err, "cannot copy the conversation into the session");
	return agent_record_set_conversation(session->space.dir, takeover->id, err);
}

void takeover_free(struct takeover *takeover)
{
	free(takeover->agent);
	free(takeover->id);
	buf_free(&takeover->content);
	*takeover = (struct takeover){ 0 };
}

/* The caller holds LOCK_CHANGE, so nothing can start meanwhile. */
static int require_at_rest(const struct store *store, const struct session *session,
			   struct error *err)
{
	const struct session_row *row = &session->row;

	if (lock_is_held(store, LOCK_LIVE, row->id) || lock_is_held(store, LOCK_RUN, row->id))
		return err_refuse(err, "it is running: end it first, with `sessions stop %s`",
				  row->name);
	return row->state == STATE_REMOVED ? 0 : session_require_ready(session, err);
}

/* The agent itself reported the id, so it is checked before it names any file. */
static int identify(const struct session *session, struct handoff *handoff,
		    const struct transcript_format **format, struct error *err)
{
	AUTO(agent_record) record = { 0 };

	if (agent_record_load(session->space.dir, &record, err) < 0)
		return -1;
	handoff->agent = STEAL(record.agent);
	handoff->id = STEAL(record.conversation);
	if (!handoff->agent)
		return err_set(err, "it has no agent, and so no conversation");
	*format = transcript_format_of(handoff->agent, err);
	if (!*format)
		return -1;
	if (!handoff->id || !record.started)
		return err_set(err, "it has no conversation yet: `sessions run %s` starts one",
			       session->row.name);
	if (!transcript_id_is_valid(handoff->id))
		return err_set(err, "'%s' is not a conversation's id", handoff->id);
	return 0;
}

static int read_inside(const struct session *session, const struct transcript_format *format,
		       const char *id, struct transcript_file *file, struct error *err)
{
	auto_free char *home = session->row.state == STATE_REMOVED
				       ? path_join(session->space.archive, ARCHIVE_HOME)
				       : str_dup(session->space.home);

	/* With no sandbox, the agent wrote to its own store all along. */
	if (!session->row.sandboxed)
		return 0;
	if (transcript_read_home(format, id, home, file, err) < 0)
		return -1;
	return file->path ? 0 : err_set(err, "'%s' holds no transcript of %s", home, id);
}

int takeover_from_session(struct takeover *takeover, const struct session *session,
			  struct error *err)
{
	const struct transcript_format *format = NULL;
	AUTO(transcript_file) file = { 0 };
	AUTO(handoff) known = { 0 };

	if (!session->row.sandboxed)
		return err_set(err, "with no sandbox, both sessions would write to one transcript");
	if (identify(session, &known, &format, err) < 0 ||
	    read_inside(session, format, known.id, &file, err) < 0)
		return -1;
	*takeover = (struct takeover){ STEAL(known.agent), STEAL(known.id), file.content };
	file.content = (struct buf){ 0 };
	return 0;
}

static char *outside_provider(const struct outside *outside)
{
	auto_free char *path = path_join(outside->state, "config.toml");
	auto_buf config = { 0 };

	if (outside->file.path)
		return provider_of_transcript(&outside->file.content);
	fs_read(AT_FDCWD, path, CONFIG_LIMIT, &config, NULL);
	return provider_of_config(buf_str(&config));
}

static int create_outside(const struct session *session, const struct buf *content,
			  const struct outside *outside, struct handoff *handoff, struct error *err)
{
	auto_free char *below =
		transcript_path(outside->format, handoff->id, session->row.repo_path, time(NULL));

	handoff->path = path_join(outside->state, below);
	return transcript_create(handoff->path, content, err);
}

static int deliver(const struct session *session, const struct transcript_file *inside,
		   const struct outside *outside, struct handoff *handoff, struct error *err)
{
	const struct transcript_file *theirs = &outside->file;
	auto_free char *provider = outside_provider(outside);
	auto_buf ours = { 0 };
	auto_buf known = { 0 };

	translate(outside->format, &inside->content, provider, &ours);
	translate(outside->format, &theirs->content, provider, &known);
	handoff->changed = !transcript_contains(&known, &ours);
	if (!theirs->path && !handoff->changed)
		return err_set(err, "'%s' holds no transcript of %s", outside->state, handoff->id);
	if (!theirs->path)
		return create_outside(session, &ours, outside, handoff, err);
	handoff->path = str_dup(theirs->path);
	if (!handoff->changed)
		return 0;
	if (transcript_contains(&ours, &known)) {
		buf_drop_front(&ours, known.len);
		return transcript_extend(theirs, &ours, err);
	}
	error_set(err, ERROR_REFUSED,
		  "the conversation has gone on both outside, in '%s', and in the session, in '%s'",
		  theirs->path, inside->path);
	return err_hint(err, "Both are kept: go on outside, or with `sessions run %s`.",
			session->row.name);
}

int handoff_give(struct store *store, struct session *session, struct handoff *handoff,
		 struct error *err)
{
	AUTO(lock) change = { 0 };
	AUTO(outside) outside = { 0 };
	AUTO(transcript_file) inside = { 0 };

	if (lock_take(&change, store, LOCK_CHANGE, session->row.id, err) < 0 ||
	    session_load(store, session->row.id, session, err) < 0 ||
	    require_at_rest(store, session, err) < 0 ||
	    identify(session, handoff, &outside.format, err) < 0 ||
	    read_inside(session, outside.format, handoff->id, &inside, err) < 0 ||
	    outside_read(&outside, handoff->id, err) < 0 ||
	    deliver(session, &inside, &outside, handoff, err) < 0)
		return -1;
	handoff->command =
		transcript_resume_command(outside.format, handoff->id, session->row.repo_path);
	return 0;
}

void handoff_free(struct handoff *handoff)
{
	free(handoff->agent);
	free(handoff->id);
	free(handoff->path);
	free(handoff->command);
	*handoff = (struct handoff){ 0 };
}

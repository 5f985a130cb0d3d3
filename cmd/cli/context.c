#include "cmd/cli/context.h"

#include "base/str.h"
#include "cmd/ui/output.h"
#include "sessions/finish/intents.h"
#include "sessions/lifecycle/recover.h"

void context_notify(const char *text)
{
	output_note("%s", text);
}

int context_parse_id(const char *text, int64_t *id, struct error *err)
{
	return str_to_int(text, id) && *id > 0 ? 0
					       : err_usage(err, "'%s' is not a session's id", text);
}

static int recover(struct store *store, struct error *err)
{
	if (store_recover(store, err) < 0)
		return -1;
	intents_recover(store);
	return 0;
}

int context_open_store(struct context *context, struct error *err)
{
	context->store.notify = context_notify;
	return store_open(&context->store, NULL, err) < 0 ? -1 : recover(&context->store, err);
}

int context_open(struct context *context, struct error *err)
{
	if (context_open_store(context, err) < 0)
		return -1;
	return scope_find(&context->store, &context->scope, err);
}

int context_resolve(struct context *context, const char *name, enum name_preference preference,
		    struct session *session, struct error *err)
{
	if (scope_resolve(&context->store, &context->scope, name, preference, session, err) < 0)
		return -1;
	return session_refresh(&context->store, session, err);
}

int context_open_session(struct context *context, const char *name, struct session *session,
			 struct error *err)
{
	if (context_open(context, err) < 0)
		return -1;
	return context_resolve(context, name, PREFER_PRESENT, session, err);
}

static bool holds(const struct sessions *list, int64_t id)
{
	VEC_EACH(session, list)
		if (session->row.id == id)
			return true;
	return false;
}

int context_select(struct context *context, const struct strv *names, bool all,
		   struct sessions *list, struct error *err)
{
	if (!names->len)
		return scope_sessions(&context->store, &context->scope, all, list, err);
	VEC_EACH(name, names) {
		AUTO(session) session = { 0 };

		if (context_resolve(context, *name, PREFER_PRESENT, &session, err) < 0)
			return -1;
		if (holds(list, session.row.id))
			continue;
		*VEC_PUSH(list) = session;
		session = (struct session){ 0 };
	}
	return 0;
}

int context_require_names(const struct args *args, struct strv *names, struct error *err)
{
	auto_free char *root = store_usual_root();
	AUTO(context) context = { 0 };

	strv_add_all(names, strv_argv(&args->operands));
	if (names->len)
		return 0;
	if (root && store_exists(root) && context_open(&context, err) < 0)
		return -1;
	if (context.scope.session_id) {
		strv_format(names, "%lld", (long long)context.scope.session_id);
		return 0;
	}
	error_set(err, ERROR_USAGE, "NAME is missing");
	args_append_usage(args, err);
	return -1;
}

bool context_spans_repos(const struct context *context, bool all)
{
	return all || !context->scope.repo.common_dir;
}

int64_t context_repo_filter(const struct context *context, bool all)
{
	if (context_spans_repos(context, all))
		return 0;
	return context->scope.repo_id ? context->scope.repo_id : -1;
}

void context_free(struct context *context)
{
	scope_free(&context->scope);
	store_free(&context->store);
}

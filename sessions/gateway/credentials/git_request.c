#include "sessions/gateway/credentials/git_request.h"

#include <string.h>

#include "base/str.h"
#include "worktree/git/refs.h"

static int parse_object(const char *text, struct oid *oid, struct error *err)
{
	if (!str_eq(oid_parse(oid, text), ""))
		return err_set(err, "the request names an object by something other than its id");
	return 0;
}

static int parse_fetch(const struct strv *fields, struct git_request *request, struct error *err)
{
	if (fields->len - 1 > GIT_MAX_WANTED)
		return err_set(err, "the request names more than %d objects", GIT_MAX_WANTED);
	for (size_t i = 1; i < fields->len; i++)
		if (parse_object(fields->items[i], VEC_PUSH(&request->wanted), err) < 0)
			return -1;
	return 0;
}

static int parse_push(const struct strv *fields, struct git_request *request, struct error *err)
{
	if (fields->len != 3)
		return err_set(err, "a push takes a remote, a ref and a commit");
	request->ref = fields->items[1];
	if (strlen(request->ref) > GIT_MAX_NAME_BYTES || !ref_name_valid(request->ref))
		return err_set(err, "a push needs a valid ref name of at most %d bytes",
			       GIT_MAX_NAME_BYTES);
	return *fields->items[2] ? parse_object(fields->items[2], &request->commit, err) : 0;
}

int git_request_parse(const struct wire_message *message, struct git_request *request,
		      struct error *err)
{
	const struct strv *fields = &message->fields;

	if (!fields->len || strlen(fields->items[0]) > GIT_MAX_NAME_BYTES)
		return err_set(err, "the request needs a remote's name of at most %d bytes",
			       GIT_MAX_NAME_BYTES);
	request->remote = fields->items[0];
	request->type = (enum git_message)message->type;
	switch (message->type) {
	case GIT_LIST:
	case GIT_LIST_FOR_PUSH:
		return fields->len == 1 ? 0 : err_set(err, "a listing takes only a remote");
	case GIT_FETCH:
		return parse_fetch(fields, request, err);
	case GIT_PUSH:
	case GIT_CHECK_PUSH:
		return parse_push(fields, request, err);
	default:
		return err_set(err, "the request is of an unknown kind");
	}
}

void git_request_free(struct git_request *request)
{
	oids_free(&request->wanted);
}

#include "sessions/store/port_record.h"

#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"

/* In the session's folder: a list of HOST:INSIDE. */
#define RECORD "ports"

void port_record_load(const struct session *session, struct port_pairs *pairs)
{
	auto_free char *path = path_join(session->space.dir, RECORD);
	auto_strv list = { 0 };

	fs_load_list(AT_FDCWD, path, &list, NULL);
	VEC_EACH(text, &list) {
		char *rest = NULL;
		int host = (int)strtol(*text, &rest, 10);

		if (*rest == ':')
			*VEC_PUSH(pairs) =
				(struct port_pair){ host, (int)strtol(rest + 1, NULL, 10) };
	}
}

int port_record_save(const struct session *session, const struct port_pairs *pairs,
		     struct error *err)
{
	auto_free char *path = path_join(session->space.dir, RECORD);
	auto_strv list = { 0 };

	VEC_EACH(pair, pairs)
		strv_format(&list, "%d:%d", pair->host, pair->inside);
	if (list.len)
		return fs_save_list(AT_FDCWD, path, &list, err);
	unlink(path);
	return 0;
}

void port_pairs_free(struct port_pairs *pairs)
{
	VEC_FREE(pairs);
}

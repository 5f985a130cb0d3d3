#include "db/base_commit.h"

#include "db/query.h"

int db_session_set_base(struct db *db, int64_t id, const char *commit, struct error *err)
{
	return query_run(db, "UPDATE sessions SET base_commit = ? WHERE id = ?",
			 VALUES(TEXT(commit), INT(id)), err);
}

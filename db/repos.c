#include "db/repos.h"

#include "db/query.h"

int db_repo_find(struct db *db, const char *git_dir, int64_t *id, struct error *err)
{
	return query_number(db, "SELECT id FROM repos WHERE git_dir = ?", VALUES(TEXT(git_dir)), id,
			    err);
}

int db_repo_ensure(struct db *db, const char *git_dir, const char *path, int64_t *id,
		   struct error *err)
{
	if (db_repo_find(db, git_dir, id, err) < 0)
		return -1;
	if (*id)
		return 0;
	return query_number(
		db,
		"INSERT INTO repos (git_dir, path) VALUES (?, ?)"
		" ON CONFLICT (git_dir) DO UPDATE SET path = excluded.path RETURNING id",
		VALUES(TEXT(git_dir), TEXT(path)), id, err);
}

int db_pool_newest(struct db *db, int64_t repo_id, int64_t *id, struct error *err)
{
	return query_number(db, "SELECT max(id) FROM pools WHERE repo_id = ?", VALUES(INT(repo_id)),
			    id, err);
}

int db_pool_add(struct db *db, int64_t repo_id, int64_t *id, struct error *err)
{
	return query_number(db, "INSERT INTO pools (repo_id) VALUES (?) RETURNING id",
			    VALUES(INT(repo_id)), id, err);
}

int db_pool_ensure(struct db *db, int64_t repo_id, int64_t id, struct error *err)
{
	return query_run(db,
			 "INSERT INTO pools (id, repo_id) VALUES (?, ?)"
			 " ON CONFLICT (id) DO UPDATE SET repo_id = excluded.repo_id",
			 VALUES(INT(id), INT(repo_id)), err);
}

int db_pool_is_known(struct db *db, int64_t id, bool *known, struct error *err)
{
	int64_t count = 0;

	if (query_number(db, "SELECT count(*) FROM pools WHERE id = ?", VALUES(INT(id)), &count,
			 err) < 0)
		return -1;
	*known = count > 0;
	return 0;
}

int db_pool_unused(struct db *db, int64_t repo_id, int64_t *id, struct error *err)
{
	return query_number(db,
			    "SELECT id FROM pools WHERE repo_id = ? AND NOT EXISTS"
			    " (SELECT 1 FROM sessions WHERE pool_id = pools.id) LIMIT 1",
			    VALUES(INT(repo_id)), id, err);
}

int db_pool_delete(struct db *db, int64_t id, struct error *err)
{
	return query_run(db, "DELETE FROM pools WHERE id = ?", VALUES(INT(id)), err);
}

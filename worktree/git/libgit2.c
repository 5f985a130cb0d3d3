#include "worktree/git/libgit2.h"

#include <pthread.h>

#define SYMBOL(function) DYNLIB_SYMBOL(struct libgit2, function)

static struct libgit2 table;
static struct error failure;

static void load(void)
{
	static const struct dynlib_symbol symbols[] = { LIBGIT2_FUNCTIONS(SYMBOL) };

	if (dynlib_load(GIT2_SONAME, symbols, ARRAY_LEN(symbols), &table, &failure) == 0 &&
	    table.git_libgit2_init() < 0)
		error_set(&failure, ERROR_FAILURE, "libgit2 could not start");
}

const struct libgit2 *libgit2_get(struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	if (!failure.message)
		return &table;
	error_set(err, ERROR_FAILURE, "%s", failure.message);
	return NULL;
}

#include "cmd/ssh/target_hosts.h"

#include "base/str.h"
#include "sessions/ssh/remote_list.h"
#include "sessions/ssh/ssh.h"

int venue_add_host(struct venue *where, const char *host, struct error *err)
{
	if (ssh_check_host(host, err) < 0)
		return -1;
	strv_add_unique(&where->hosts, host);
	return 0;
}

int venue_add_given(struct venue *where, const struct args *args, struct error *err)
{
	auto_strv hosts = { 0 };

	args_list(args, "host", &hosts);
	VEC_EACH(host, &hosts)
		if (venue_add_host(where, *host, err) < 0)
			return -1;
	return 0;
}

bool venue_is_here(const struct venue *where)
{
	VEC_EACH(host, &where->hosts)
		if (!str_eq(*host, ROSTER_LOCAL))
			return false;
	return true;
}

void venue_add_words(const struct venue *where, struct strv *words)
{
	VEC_EACH(folder, &where->folders)
		strv_add_all(words, ARGV("-C", *folder));
}

void venue_free(struct venue *where)
{
	strv_free(&where->hosts);
	strv_free(&where->folders);
}

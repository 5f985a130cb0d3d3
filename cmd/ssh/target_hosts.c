#include "cmd/ssh/target_hosts.h"

#include "base/str.h"
#include "sessions/ssh/remote_list.h"
#include "sessions/ssh/ssh.h"

int target_hosts_add_host(struct target_hosts *where, const char *host, struct error *err)
{
	if (ssh_check_host(host, err) < 0)
		return -1;
	strv_add_unique(&where->hosts, host);
	return 0;
}

int target_hosts_add_given(struct target_hosts *where, const struct args *args, struct error *err)
{
	auto_strv hosts = { 0 };

	args_list(args, "host", &hosts);
	VEC_EACH(host, &hosts)
		if (target_hosts_add_host(where, *host, err) < 0)
			return -1;
	return 0;
}

bool target_hosts_is_here(const struct target_hosts *where)
{
	VEC_EACH(host, &where->hosts)
		if (!str_eq(*host, REMOTE_LIST_LOCAL))
			return false;
	return true;
}

void target_hosts_add_words(const struct target_hosts *where, struct strv *words)
{
	VEC_EACH(folder, &where->folders)
		strv_add_all(words, ARGV("-C", *folder));
}

void target_hosts_free(struct target_hosts *where)
{
	strv_free(&where->hosts);
	strv_free(&where->folders);
}

#include "cmd/completion/completion_paths.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

char *completion_expand_path(const char *word)
{
	size_t len = strcspn(word, "/");
	auto_free char *first = str_ndup(word, len);
	const char *value = *first == '$' ? getenv(first + 1) : NULL;

	if (str_eq(first, "~"))
		value = path_home();
	return str_format("%s%s", str_or(value, first), word + len);
}

void completion_add_paths(struct offer *offer, const char *typed, bool folders_only)
{
	const char *slash = strrchr(typed, '/');
	const char *leaf = slash ? slash + 1 : typed;
	auto_free char *folder = str_ndup(typed, (size_t)(leaf - typed));
	auto_close int fd = fs_open_dir(AT_FDCWD, str_or(folder, "."), NULL);
	auto_strv names = { 0 };

	if (fd < 0 || fs_list(fd, &names, NULL) < 0)
		return;
	VEC_EACH(name, &names) {
		bool is_folder = fs_is_dir(fd, *name);
		auto_free char *path = str_format("%s%s%s", folder, *name, is_folder ? "/" : "");

		if ((**name != '.' || *leaf == '.') && (is_folder || !folders_only))
			offer_add(offer, path, NULL);
	}
}

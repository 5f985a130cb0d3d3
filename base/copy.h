/* Copies whole folders. */
#pragma once

#include "base/error.h"

/*
 * Copy all that is below `from`, with its modes, into `to`, which is made if need be. Files and
 * links of the same name are replaced. Sockets and devices hold no data and are passed over.
 */
int copy_tree(int from_dir, const char *from, int to_dir, const char *to, struct error *err);
/*
 * Open the folder `path` below `to`, and make what is missing of it with the modes that it has
 * below `from`. Sets *folder to -1 if something else is in the way, such as a link.
 */
int copy_folder_path(int from, int to, const char *path, int *folder, struct error *err);

/* Move a folder by rename or, across filesystems, by a whole copy before the source goes. */
/* Replaces nothing. Can be repeated after an interruption; once `from` is gone it does nothing. */
int move_folder(const char *from, const char *to, struct error *err);

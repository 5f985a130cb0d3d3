/* Shows what has changed: as a patch, as counts or as names, in the user's pager if there is a
 * person. */
#pragma once

#include "cmd/ui/output.h"
#include "sessions/work/compare.h"

enum patch_form { PATCH_WHOLE, PATCH_STAT, PATCH_NAMES };

/* `common_dir` is the repository whose settings choose the pager. It is started outside every tree.
 */
void patch_show(struct changes *changes, enum patch_form form, const char *common_dir);
enum style patch_line_style(const char *line);

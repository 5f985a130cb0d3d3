/* Moves a folder: by rename, or across filesystems by a copy that is whole before the source goes.
 */
#pragma once

#include "base/error.h"

/* Replaces nothing. Can be repeated after an interruption; once `from` is gone it does nothing. */
int move_folder(const char *from, const char *to, struct error *err);

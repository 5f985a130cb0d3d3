/* The user's package registries: finding them on the host, and using the same ones inside. */
#pragma once

#include "base/error.h"
#include "sessions/registries/sources.h"

/*
 * From the system's and the user's settings files and this process's variables. No tree is read,
 * so a repository cannot add a registry.
 */
void registries_find(struct registry_sources *list);
/* Where those name none, ask npm, outside any tree. That is slow, so it is done on first need. */
void registries_ask(struct registry_sources *list);
/* Add what allowPackageRegistries allows, as HOST:PORT. May ask npm. */
void registries_known(struct strv *hosts);

/*
 * Write a settings file into a session's home for each package manager that has registries, before
 * anything runs there. A file that the session has made or taken over is left alone.
 */
int registries_point(const struct registry_sources *list, const char *home, struct error *err);

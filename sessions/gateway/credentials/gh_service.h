/* The broker through which the gh inside uses the user's token. */
#pragma once

#include "sessions/gateway/gateway.h"

int gh_service_open(struct gateway *gateway, struct error *err);
void gh_service_env(struct strv *env);

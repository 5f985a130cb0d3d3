/* Lists, fetches and pushes for the git inside, on the host and with the user's own git set-up. */
#pragma once

#include "sessions/gateway/gateway.h"

int git_service_open(struct gateway *gateway, struct error *err);

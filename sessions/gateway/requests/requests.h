/* Requests from inside for more than the policy gives, and a person's answers to them. */
#pragma once

#include "sessions/gateway/gateway.h"

int requests_open(struct gateway *gateway, struct error *err);

/* Numbers in wire messages. */
#pragma once

#include "base/wire.h"

/* Send a message whose only field is `number`. */
int wire_send_number(int socket, uint32_t type, int number, struct error *err);
/* A field as a number from 0 to INT_MAX, else -1. */
int wire_number(const struct wire_message *message, size_t field);

/* Passes the mount plan to a sandbox that was begun before its plan was known. */
#pragma once

#include "base/buf.h"
#include "sandbox/plan.h"

int handover_send(int control, const struct plan *plan, struct error *err);
/* The origins of the steps point into `storage`. */
int handover_receive(int control, struct plan *plan, struct buf *storage, struct error *err);

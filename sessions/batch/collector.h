/* Follows a batch on Slurm, and makes a session of each result that comes back. */
#pragma once

#include "sessions/batch/driver.h"

int batch_collector_drive(struct batch_driver *driver, struct error *err);

/* Deadlines, on a clock that never jumps. */
#pragma once

#include <stdint.h>

int64_t clock_ms(void);
void clock_sleep_ms(int64_t duration);

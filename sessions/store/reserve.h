/*
 * A file in the store that holds some disk space back. Removing a session takes a little room, as
 * does opening the database, and a full disk is when people need both.
 * Nothing here fails: without a reserve, a full disk is an ordinary error.
 */
#pragma once

#include <stdbool.h>

/* Zeroed, it is closed, and all of these do nothing. */
struct reserve {
	bool open;
	bool borrowed;
	int fd;
};

void reserve_open(struct reserve *reserve, const char *store_root);
/* If the disk is nearly full, free the space until reserve_fill or reserve_free. */
void reserve_borrow(struct reserve *reserve);
/* Take as much of the space as there is, unless another command is borrowing it. */
void reserve_fill(struct reserve *reserve);
void reserve_free(struct reserve *reserve);

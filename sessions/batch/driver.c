#include "sessions/batch/driver.h"

#include <poll.h>

int batch_driver_count(struct batch_driver *driver, size_t counts[BATCH_STATES], struct error *err)
{
	if (db_batch_count(&driver->store->db, driver->batch->id, counts, err) < 0)
		return -1;
	if (driver->progress)
		driver->progress(counts);
	return 0;
}

bool batch_driver_pause(struct batch_driver *driver, const int *fds, size_t count, int ms)
{
	auto_free struct pollfd *set = mem_resize(NULL, count + 1, sizeof(*set));

	for (size_t i = 0; i < count; i++)
		set[i] = (struct pollfd){ .fd = fds[i], .events = POLLIN };
	set[count] = (struct pollfd){ .fd = driver->was_interrupted ? -1 : driver->interrupt,
				      .events = POLLIN };
	bool is_interrupted = poll(set, count + 1, ms) > 0 && set[count].revents;
	driver->was_interrupted = driver->was_interrupted || is_interrupted;
	return is_interrupted;
}

void batch_driver_free(struct batch_driver *driver)
{
	error_free(&driver->obstacle);
}

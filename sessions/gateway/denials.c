#include "sessions/gateway/denials.h"

void denials_record(const struct workspace *space, enum denial_kind kind, const char *what,
		    const char *rule)
{
	(void)space;
	(void)kind;
	(void)what;
	(void)rule;
}

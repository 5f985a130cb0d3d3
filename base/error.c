#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/str.h"

void error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
	if (!err)
		return;
	str_take(&err->message, STR_FORMAT_REST(format));
	err->kind = kind;
	err->errnum = 0;
}

void error_set_errno(struct error *err, const char *format, ...)
{
	int cause = errno;

	if (!err)
		return;
	auto_free char *what = STR_FORMAT_REST(format);
	error_set(err, ERROR_FAILURE, "%s: %s", what, strerror(cause));
	err->errnum = cause;
	errno = cause;
}

void error_prepend(struct error *err, const char *format, ...)
{
	if (!err)
		return;
	auto_free char *what = STR_FORMAT_REST(format);
	str_take(&err->message, str_format("%s: %s", what, str_or(err->message, "unknown cause")));
}

void error_append(struct error *err, const char *format, ...)
{
	if (!err)
		return;
	auto_free char *hint = STR_FORMAT_REST(format);
	str_take(&err->message, str_format("%s\n  %s", str_or(err->message, "failed"), hint));
}

void error_free(struct error *err)
{
	if (!err)
		return;
	free(err->message);
	*err = (struct error){ 0 };
}

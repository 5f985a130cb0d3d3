#include "base/units.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/str.h"
#include "base/text.h"

enum {
	MINUTE = 60,
	HOUR = 60 * MINUTE,
	DAY = 24 * HOUR,
	WEEK = 7 * DAY,
	FRACTION_SCALE = 1000 * 1000, /* later digits of a fraction are dropped */
};

struct unit {
	const char *spellings[6]; /* the first is the one that is printed */
	int64_t factor;
};

struct measure {
	const char *what;
	const char *examples;
	const struct unit *units; /* ascending */
	size_t count;
};

static const struct unit size_units[] = {
	{ { "B", "", "byte", "bytes" }, 1 },        { { "KiB", "K", "KB" }, INT64_C(1) << 10 },
	{ { "MiB", "M", "MB" }, INT64_C(1) << 20 }, { { "GiB", "G", "GB" }, INT64_C(1) << 30 },
	{ { "TiB", "T", "TB" }, INT64_C(1) << 40 },
};

static const struct unit age_units[] = {
	{ { "s", "sec", "secs", "second", "seconds" }, 1 },
	{ { "m", "min", "mins", "minute", "minutes" }, MINUTE },
	{ { "h", "hr", "hrs", "hour", "hours" }, HOUR },
	{ { "d", "day", "days" }, DAY },
	{ { "w", "week", "weeks" }, WEEK },
};

static const struct measure sizes = { "a size", "500M, 20GB or 1.5 GiB", size_units,
				      ARRAY_LEN(size_units) };
static const struct measure ages = { "an age", "30s, 90m, 12h, 7d or 2w", age_units,
				     ARRAY_LEN(age_units) };

struct decimal {
	int64_t whole;
	int64_t fraction; /* in parts of FRACTION_SCALE */
	bool overflowed;
};

/* Returns what follows the number, or NULL if there is none. strtod would obey the locale. */
static const char *read_decimal(const char *text, struct decimal *number)
{
	if (!isdigit((unsigned char)*text))
		return NULL;
	for (; isdigit((unsigned char)*text); text++)
		if (__builtin_mul_overflow(number->whole, 10, &number->whole) ||
		    __builtin_add_overflow(number->whole, *text - '0', &number->whole))
			number->overflowed = true;
	if (*text != '.' || !isdigit((unsigned char)text[1]))
		return text;
	text++;
	for (int64_t place = FRACTION_SCALE / 10; isdigit((unsigned char)*text); place /= 10)
		number->fraction += place * (*text++ - '0');
	return text;
}

/* 0 if there is no such unit. */
static int64_t find_factor(const struct measure *measure, const char *name)
{
	for (size_t i = 0; i < measure->count; i++)
		for (const char *const *known = measure->units[i].spellings; *known; known++)
			if (strcasecmp(name, *known) == 0)
				return measure->units[i].factor;
	return 0;
}

static int parse(const struct measure *measure, const char *text, int64_t *out, struct error *err)
{
	auto_free char *copy = str_dup(text);
	auto_free char *shown = text_printable(text);
	struct decimal number = { 0 };
	const char *rest = read_decimal(str_trim(copy), &number);
	int64_t factor = rest ? find_factor(measure, rest + strspn(rest, " ")) : 0;
	int64_t total = 0;

	/* Zero is the same in every unit. */
	if (rest && !*rest && !number.whole && !number.fraction)
		factor = 1;
	if (!factor)
		return err_set(err, "'%s' is not %s: write a number and a unit, such as %s", shown,
			       measure->what, measure->examples);
	if (number.overflowed || __builtin_mul_overflow(number.whole, factor, &total) ||
	    __builtin_add_overflow(total, number.fraction * factor / FRACTION_SCALE, &total))
		return err_set(err, "'%s' is too large for %s", shown, measure->what);
	*out = total;
	return 0;
}

int units_parse_size(const char *text, int64_t *bytes, struct error *err)
{
	return parse(&sizes, text, bytes, err);
}

int units_parse_age(const char *text, int64_t *seconds, struct error *err)
{
	return parse(&ages, text, seconds, err);
}

static long long rounded_tenths(int64_t bytes, int64_t factor)
{
	return bytes / factor * 10 + (bytes % factor * 10 + factor / 2) / factor;
}

char *units_size(int64_t bytes)
{
	const struct unit *unit = &size_units[1];
	const struct unit *last = &size_units[ARRAY_LEN(size_units) - 1];

	if (bytes < unit->factor)
		return str_format("%lld B", (long long)bytes);
	/* Round first, so that nothing is shown as 1024.0 of a unit. */
	while (unit < last && rounded_tenths(bytes, unit->factor) >= 10240)
		unit++;
	long long tenths = rounded_tenths(bytes, unit->factor);
	return str_format("%lld.%lld %s", tenths / 10, tenths % 10, unit->spellings[0]);
}

char *units_age(int64_t seconds)
{
	const struct unit *unit = age_units;

	/* A clock that was set back makes ages negative. */
	if (seconds < 0)
		seconds = 0;
	while (unit->factor < DAY && seconds >= unit[1].factor)
		unit++;
	return str_format("%lld%s", (long long)(seconds / unit->factor), unit->spellings[0]);
}

char *units_time(time_t when)
{
	struct tm parts = { 0 };

	if (!gmtime_r(&when, &parts))
		return str_format("@%lld", (long long)when);
	return str_format("%04lld-%02d-%02dT%02d:%02d:%02dZ", parts.tm_year + 1900LL,
			  parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min,
			  parts.tm_sec);
}

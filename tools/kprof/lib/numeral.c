// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdarg.h>

#include "lib/numeral.h"

struct numeral numeral_printf(const char *format, ...)
{
	struct numeral numeral;
	va_list args;

	va_start(args, format);
	vsnprintf(numeral.text, sizeof(numeral.text), format, args);
	va_end(args);
	return numeral;
}

/* @digits with a point before the last @decimals. printf() is too slow for a large table. */
static struct numeral fixed_point(bool negative, u64 digits, int decimals, const char *unit)
{
	struct numeral numeral;
	char *end = numeral.text + sizeof(numeral.text);
	char *text = end - strlen(unit) - 1;

	memcpy(text, unit, strlen(unit) + 1);
	do {
		*--text = '0' + digits % 10;
		digits /= 10;
		if (!--decimals)
			*--text = '.';
	} while (digits || decimals >= 0);
	if (negative)
		*--text = '-';
	memmove(numeral.text, text, end - text);
	return numeral;
}

struct numeral format_number(u64 number)
{
	return fixed_point(false, number, 0, "");
}

/* Three significant digits of @value, in the first of @units that brings it below 1000. */
static struct numeral scale(double value, double step, const char *const *units, size_t count)
{
	double size = fabs(value);
	size_t unit = 0;

	while (size >= 999.5 && unit + 1 < count) {
		size /= step;
		unit++;
	}
	if (size >= 99.95 || (!unit && size == trunc(size)))
		return fixed_point(value < 0, round_u64(size), 0, units[unit]);
	if (size >= 9.995)
		return fixed_point(value < 0, round_u64(size * 10), 1, units[unit]);
	return fixed_point(value < 0, round_u64(size * 100), 2, units[unit]);
}

struct numeral format_time(double ns)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };

	return ns ? scale(ns, 1000, units, ARRAY_SIZE(units)) : format_number(0);
}

struct numeral format_bytes(double bytes)
{
	static const char *const units[] = { " B", " KiB", " MiB", " GiB", " TiB", " PiB" };

	return bytes ? scale(bytes, 1024, units, ARRAY_SIZE(units)) : format_number(0);
}

struct numeral format_count(double count)
{
	static const char *const units[] = { "", " k", " M", " G", " T", " P" };

	return scale(count, 1000, units, ARRAY_SIZE(units));
}

struct numeral format_unit(double value, const char *unit)
{
	if (streq(unit, "ns"))
		return format_time(value);
	return streq(unit, "bytes") ? format_bytes(value) : format_count(value);
}

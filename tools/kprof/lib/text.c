// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdarg.h>
#include <wchar.h>

#include "lib/text.h"

#define RING_SIZE 32

/* Takes over @text, and frees it when the ring has gone round. */
static const char *scratch(char *text)
{
	static char *ring[RING_SIZE];
	static unsigned int next;
	char **place = &ring[next++ % RING_SIZE];

	free(*place);
	*place = text;
	return text;
}

const char *format(const char *pattern, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, pattern);
	length = vasprintf(&text, pattern, args);
	va_end(args);
	if (length < 0)
		exit(fail("out of memory"));
	return scratch(text);
}

int utf8_length(const char *text)
{
	static const u32 least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	int length;
	u32 code;

	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	code = bytes[0] & (0x7f >> length);
	for (int i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

void put_csv(FILE *out, const char *text)
{
	bool formula = *text && strchr("=+-@\t\r", *text);
	bool quoted = formula || text[strcspn(text, ",;\"\n\r\t ")];

	if (quoted)
		fputs(formula ? "\"'" : "\"", out);
	while (*text) {
		unsigned char byte = *text;
		int length = utf8_length(text);

		if (!length || (byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f ||
		    (byte == 0xc2 && (unsigned char)text[1] < 0xa0)) {
			fprintf(out, "\\x%02x", byte);
			length = 1;
		} else if (byte == '"') {
			fputs("\"\"", out);
		} else {
			fwrite_unlocked(text, 1, length, out);
		}
		text += length;
	}
	if (quoted)
		putc('"', out);
}

/*
 * The bytes of the visible character at @text, with its columns in @width, or
 * 0. Characters of no width are not visible: they include those that reorder
 * the rest of the line.
 */
static int visible_length(const char *text, int *width)
{
	unsigned char byte = *text;
	mbstate_t state = {};
	wchar_t wide;
	int length;

	*width = 1;
	if (byte < 0x80)
		return byte >= ' ' && byte < 0x7f;
	length = utf8_length(text);
	if (!length || mbrtowc(&wide, text, length, &state) != (size_t)length)
		return 0;
	*width = wcwidth(wide);
	return *width > 0 ? length : 0;
}

const char *printable(const char *text)
{
	char *result = xcalloc(strlen(text) + 1, 4), *end = result;

	while (*text) {
		int width, length = visible_length(text, &width);

		if (length)
			end = mempcpy(end, text, length);
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*text);
		text += length ?: 1;
	}
	return scratch(result);
}

int text_width(const char *text)
{
	int total = 0;

	while (*text) {
		int width, length = visible_length(text, &width);

		total += length ? width : 1;
		text += length ?: 1;
	}
	return total;
}

/* @digits with a point before the last @decimals; printf() is too slow. */
static const char *fixed_point(bool negative, u64 digits, int decimals, const char *unit)
{
	static char ring[RING_SIZE][32];
	static unsigned int next;
	char *text = ring[next++ % RING_SIZE] + sizeof(ring[0]) - strlen(unit) - 1;

	memcpy(text, unit, strlen(unit) + 1);
	do {
		*--text = '0' + digits % 10;
		digits /= 10;
		if (!--decimals)
			*--text = '.';
	} while (digits || decimals >= 0);
	if (negative)
		*--text = '-';
	return text;
}

const char *format_number(u64 number)
{
	return fixed_point(false, number, 0, "");
}

/* Three significant digits of @value, in the first of @units that they fit. */
static const char *scale(double value, double step, const char *const *units, size_t count)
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

const char *format_time(double ns)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };

	return ns ? scale(ns, 1000, units, ARRAY_SIZE(units)) : "0";
}

const char *format_bytes(double bytes)
{
	static const char *const units[] = { " B", " KiB", " MiB", " GiB", " TiB", " PiB" };

	return bytes ? scale(bytes, 1024, units, ARRAY_SIZE(units)) : "0";
}

const char *format_count(double count)
{
	static const char *const units[] = { "", " k", " M", " G", " T", " P" };

	return scale(count, 1000, units, ARRAY_SIZE(units));
}

const char *format_unit(double value, const char *unit)
{
	if (streq(unit, "ns"))
		return format_time(value);
	return streq(unit, "bytes") ? format_bytes(value) : format_count(value);
}

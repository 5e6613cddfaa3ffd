// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <wchar.h>

#include "lib/escape.h"

#define ESCAPE_LENGTH 4		/* of \xHH */
#define DOTS_LENGTH 3

int utf8_length(const char *text)
{
	static const unsigned int least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	int length;
	unsigned int code;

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

void put_printable(FILE *out, const char *text)
{
	while (*text) {
		size_t run = 0;
		int width, length;

		while ((length = visible_length(text + run, &width)))
			run += length;
		fwrite_unlocked(text, 1, run, out);
		text += run;
		if (*text)
			fprintf(out, "\\x%02x", (unsigned char)*text++);
	}
}

void copy_printable(char *buffer, size_t size, const char *text)
{
	size_t used = 0;

	while (*text) {
		int width, length = visible_length(text, &width);

		if (used + (length ?: ESCAPE_LENGTH) >= size)
			break;
		if (length)
			memcpy(buffer + used, text, length);
		else
			sprintf(buffer + used, "\\x%02x", (unsigned char)*text);
		used += length ?: ESCAPE_LENGTH;
		text += length ?: 1;
	}
	buffer[used] = '\0';
}

int printable_width(const char *text)
{
	int total = 0;

	while (*text) {
		int width, length = visible_length(text, &width);

		total += length ? width : ESCAPE_LENGTH;
		text += length ?: 1;
	}
	return total;
}

/* The bytes of the longest start of the printable @text that takes at most @width columns. */
static size_t fitting_length(const char *text, int width)
{
	size_t used = 0;
	int columns, length;

	while ((length = visible_length(text + used, &columns)) && (width -= columns) >= 0)
		used += length;
	return used;
}

void shorten_printable(char *text, int width)
{
	int whole = printable_width(text), kept = width > DOTS_LENGTH ? width - DOTS_LENGTH : 0;
	char *dots, *tail;

	if (whole <= kept + DOTS_LENGTH)
		return;
	dots = text + fitting_length(text, kept / 2);
	kept -= kept / 2;
	for (tail = text + fitting_length(text, whole - kept); printable_width(tail) > kept;)
		tail += utf8_length(tail);
	memmove(dots + DOTS_LENGTH, tail, strlen(tail) + 1);
	memset(dots, '.', DOTS_LENGTH);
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

static int hex_digit(char byte)
{
	if (byte >= '0' && byte <= '9')
		return byte - '0';
	byte |= 0x20;
	return byte >= 'a' && byte <= 'f' ? byte - 'a' + 10 : -1;
}

bool unescape(char *text)
{
	char *out = strchrnul(text, '\\');

	for (text = out; *text; out++) {
		if (*text != '\\') {
			*out = *text++;
			continue;
		}
		if (text[1] != 'x' || hex_digit(text[2]) < 0 || hex_digit(text[3]) < 0)
			return false;
		*out = hex_digit(text[2]) << 4 | hex_digit(text[3]);
		if (!*out)
			return false;
		text += 4;
	}
	*out = '\0';
	return true;
}

// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <math.h>

#include "lib/escape.h"
#include "lib/json.h"
#include "lib/numeral.h"

static void put_string(const struct json *json, const char *text)
{
	FILE *out = json->out;

	putc_unlocked('"', out);
	while (*text) {
		unsigned char byte = *text;
		int length = utf8_length(text);

		if (!length)
			fprintf(out, "\\\\x%02x", byte);
		else if (byte == '"' || byte == '\\')
			fprintf(out, "\\%c", byte);
		else if (byte < ' ' || byte == 0x7f || (byte == '<' && json->in_html))
			fprintf(out, "\\u%04x", byte);
		else if (byte == 0xc2 && (unsigned char)text[1] < 0xa0)	/* U+0080 to U+009F */
			fprintf(out, "\\u%04x", (unsigned char)text[1]);
		else if (length == 1)
			putc_unlocked(byte, out);
		else
			fwrite_unlocked(text, 1, length, out);
		text += length ?: 1;
	}
	putc_unlocked('"', out);
}

static void begin_value(struct json *json, const char *key)
{
	if (json->has_members)
		putc_unlocked(',', json->out);
	if (json->depth && json->open[json->depth - 1].layout == JSON_LINES)
		putc_unlocked('\n', json->out);
	else if (json->has_members && !json->in_html)
		putc_unlocked(' ', json->out);
	if (key) {
		put_string(json, key);
		fputs_unlocked(json->in_html ? ":" : ": ", json->out);
	}
	json->has_members = true;
}

static void begin_container(struct json *json, const char *key, const char *brackets,
			    enum json_layout layout)
{
	assert(json->depth < JSON_MAX_DEPTH);
	begin_value(json, key);
	putc_unlocked(brackets[0], json->out);
	json->open[json->depth].bracket = brackets[1];
	json->open[json->depth++].layout = layout;
	json->has_members = false;
}

void json_object(struct json *json, const char *key, enum json_layout layout)
{
	begin_container(json, key, "{}", layout);
}

void json_array(struct json *json, const char *key, enum json_layout layout)
{
	begin_container(json, key, "[]", layout);
}

void json_end(struct json *json)
{
	assert(json->depth);
	if (json->open[--json->depth].layout == JSON_LINES)
		putc_unlocked('\n', json->out);
	putc_unlocked(json->open[json->depth].bracket, json->out);
	json->has_members = true;
	if (!json->depth && !json->in_html)
		putc_unlocked('\n', json->out);
}

void json_string(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	put_string(json, text);
}

void json_signed(struct json *json, const char *key, u64 magnitude, bool negative)
{
	begin_value(json, key);
	if (negative)
		putc_unlocked('-', json->out);
	fputs_unlocked(format_number(magnitude).text, json->out);
}

void json_number(struct json *json, const char *key, u64 number)
{
	json_signed(json, key, number, false);
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs_unlocked(value ? "true" : "false", json->out);
}

void json_real(struct json *json, const char *key, double value)
{
	begin_value(json, key);
	if (isfinite(value))
		fprintf(json->out, "%.12g", value);
	else
		fputs_unlocked("null", json->out);
}

void json_digits(struct json *json, const char *key, const char *digits)
{
	begin_value(json, key);
	fputs_unlocked(*digits ? digits : "null", json->out);
}

/* SPDX-License-Identifier: GPL-2.0 */
/* The JSON writer. It streams, so a table of any size takes no memory. */
#ifndef KPROF_JSON_H
#define KPROF_JSON_H

#include "lib/util.h"

#define JSON_MAX_DEPTH 16

/* Whether the members of an object or array share a line, or get one each. */
enum json_layout { JSON_INLINE, JSON_LINES };

/**
 * struct json - a document being written; zero all but @out and @in_html
 * @out: the stream, on which errors show
 * @in_html: write no spaces and no "<", which could end a script element
 * @has_members: whether the innermost open container has a member yet
 * @depth: how many objects and arrays are open
 * @open: their closing brackets and layouts, outermost first
 */
struct json {
	FILE *out;
	bool in_html;

	bool has_members;
	unsigned int depth;
	struct {
		char bracket;
		enum json_layout layout;
	} open[JSON_MAX_DEPTH];
};

/*
 * Each of these adds one value. @key is its name in an object, and NULL in an
 * array or at the top. In keys and strings, a byte that is not UTF-8 becomes
 * the four characters \xHH.
 */
void json_object(struct json *json, const char *key, enum json_layout layout);
void json_array(struct json *json, const char *key, enum json_layout layout);
void json_string(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, u64 number);
void json_signed(struct json *json, const char *key, u64 magnitude, bool negative);
void json_bool(struct json *json, const char *key, bool value);
/* Writes null unless @value is finite. */
void json_real(struct json *json, const char *key, double value);
/* @digits is a number that is formatted already, or "" for null. */
void json_digits(struct json *json, const char *key, const char *digits);

/* Closes the innermost object or array. */
void json_end(struct json *json);

#endif

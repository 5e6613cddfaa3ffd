// SPDX-License-Identifier: GPL-2.0
#include "export/names.h"

#include "lib/escape.h"

/* The length of the character at @at if it may stand as it is, or else 0. */
static int plain_length(const char *text, const char *at)
{
	const unsigned char *bytes = (const unsigned char *)at;

	if (bytes[0] < ' ' || bytes[0] == 0x7f || bytes[0] == '\\')
		return 0;
	if (bytes[0] == ' ' && (at == text || !bytes[1]))
		return 0;
	if (bytes[0] == 0xc2 && bytes[1] < 0xa0)	/* U+0080 to U+009F */
		return 0;
	return utf8_length(at);
}

char *name_as_text(const char *text)
{
	char *result = xcalloc(strlen(text) + 1, strlen("\\xHH"));
	char *end = result;

	for (const char *at = text; *at;) {
		int length = plain_length(text, at);

		if (length) {
			end = mempcpy(end, at, length);
			at += length;
		} else {
			end += sprintf(end, "\\x%02x", (unsigned char)*at++);
		}
	}
	return result;
}

void put_name(FILE *out, const char *text, const char *quoted)
{
	char *plain = name_as_text(text);

	for (const char *at = plain; *at; at++) {
		if (strchr(quoted, *at))
			putc('\\', out);
		putc(*at, out);
	}
	free(plain);
}

char *name_as_identifier(const char *text)
{
	char *result = xstrdup(text);

	for (char *at = result; *at; at++) {
		if ((*at < 'a' || *at > 'z') && (*at < 'A' || *at > 'Z') &&
		    (*at < '0' || *at > '9'))
			*at = '_';
	}
	return result;
}

char *name_in_module(const struct function *function)
{
	char *name = xstrdup(function->full_label);
	char *suffix = xasprintf(" [%s]", function->module);
	size_t length = strlen(name), cut = strlen(suffix);

	if (*function->module && length > cut && streq(name + length - cut, suffix))
		name[length - cut] = '\0';
	free(suffix);
	return name;
}

// SPDX-License-Identifier: GPL-2.0
#include "lib/console.h"

#define ESCAPE '\033'
#define DIGITS "0123456789"
#define SPACE " \t"

/* Returns what follows the ECMA-48 escape sequence whose ESC byte came just before @text. */
static char *skip_escape(char *text)
{
	bool is_control_sequence = *text == '[';

	/* An operating system command, such as a window's title, ends with BEL or with ESC \. */
	if (*text == ']') {
		text += strcspn(text, "\a\033");
		return text + (*text == '\a');
	}
	text += is_control_sequence;
	while (*text >= ' ' && *text < (is_control_sequence ? '@' : '0'))
		text++;
	return text + !!*text;
}

static void remove_escapes(char *line)
{
	char *from = strchr(line, ESCAPE), *to = from;

	if (!from)
		return;
	while (*from) {
		if (*from == ESCAPE)
			from = skip_escape(from + 1);
		else
			*to++ = *from++;
	}
	*to = '\0';
}

bool is_prose(const char *text)
{
	text += strcspn(text, SPACE);
	while (*(text += strspn(text, SPACE))) {
		text += strcspn(text, SPACE "=");
		if (*text != '=')
			return true;
		text += strcspn(text, SPACE);
	}
	return false;
}

/* Whether @text starts with a kernel message's time, as in "[   12.345678]". */
static bool is_time_stamp(const char *text)
{
	const char *seconds = text + 1 + strspn(text + 1, " ");
	const char *point = seconds + strspn(seconds, DIGITS), *end;

	if (point == seconds || *point != '.')
		return false;
	end = point + 1 + strspn(point + 1, DIGITS);
	return end > point + 1 && *end == ']';
}

/*
 * Returns where a kernel message starts in @line, or NULL. A task can have a
 * name that looks like a time stamp, but only fields would follow that.
 */
static char *find_message(char *line)
{
	for (char *at = line; (at = strchr(at, '[')); at++) {
		if (!is_time_stamp(at) || (at != line && !is_prose(at)))
			continue;
		/* With console_msg_format=syslog, a level such as "<6>" comes first. */
		if (at - line >= 3 && at[-3] == '<' && strchr(DIGITS, at[-2]) && at[-1] == '>')
			return at - 3;
		return at;
	}
	return NULL;
}

static char *tidy_spaces(char *line)
{
	char *from = line + strspn(line, SPACE), *to;

	line = from;
	to = line + strlen(line);
	if (strchr(line, '\t') || strstr(line, "  ")) {
		for (to = line; *from; from++) {
			if (*from != ' ' && *from != '\t')
				*to++ = *from;
			else if (to[-1] != ' ')
				*to++ = ' ';
		}
	}
	to[to > line && to[-1] == ' ' ? -1 : 0] = '\0';
	return line;
}

static char *next_whole_line(struct console *console)
{
	struct lines *lines = console->lines;
	char *line;

	console_free(console);
	while ((line = lines_next_raw(lines))) {
		char *message;

		remove_escapes(line);
		message = find_message(line);
		if (!message && !console->joined)
			return line;
		if (message == line)
			continue;
		if (message)
			*message = '\0';
		xappendf(&console->joined, "%s", line);
		if (!message || strlen(console->joined) > lines->max_line)
			break;
	}
	return lines->failed ? NULL : console->joined;
}

char *console_next(struct console *console)
{
	char *line;

	while ((line = next_whole_line(console))) {
		line = tidy_spaces(line);
		if (*line)
			break;
	}
	return line;
}

void console_free(struct console *console)
{
	free(console->joined);
	console->joined = NULL;
}

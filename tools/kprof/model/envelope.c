// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>

#include "model/envelope.h"
#include "model/schema.h"

#define HEADER "prof_dump"

/* Whether the first word of @line is @word. */
static bool has_type(const char *line, const char *word)
{
	return *line == *word && starts_with(line, word) && strchr(" ", line[strlen(word)]);
}

/* Parses the decimal number that is the first word of @text. */
static bool parse_word(const char *text, u64 *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, 10);
	return isdigit((unsigned char)*text) && !errno && strchr(" ", *end);
}

/* @key is of the form " name=". Returns its value and all that follows, or NULL. */
static const char *find_value(const char *line, const char *key)
{
	const char *found = strstr(line, key);

	return found ? found + strlen(key) : NULL;
}

/* If @line ends with a header, such as "prof_dump 1", this returns where that starts. */
static const char *find_header(const char *line, u64 *version)
{
	const char *space = strrchr(line, ' ');

	if (!space || space - line < (long)strlen(HEADER) || !parse_word(space + 1, version) ||
	    !*version)
		return NULL;
	line = space - strlen(HEADER);
	return starts_with(line, HEADER) ? line : NULL;
}

static const char *cut_hint(const struct lines *lines)
{
	return lines->cut ? "; the dump seems cut short" : "";
}

static void add_to_checksum(struct envelope *envelope, const char *line, u64 number)
{
	checksum_add_line(&envelope->checksum, line);
	vec_push(&envelope->numbers, number);
}

/* Why a file with this line, and with no header, is no dump; NULL if the line does not tell. */
static const char *explain_line(const char *line)
{
	u64 version;

	if (starts_with(line, "# prof_metrics"))
		return "this is a copy of /proc/net/prof_metrics: save /proc/net/prof_dump instead";
	if (has_type(line, HEADER))
		return HEADER " must be followed by a version number alone";
	if (find_header(line, &version))
		return "other text stands before " HEADER ", and no system record follows. If each line has a prefix, such as a time, remove it";
	if (starts_with(line, "system release="))
		return "the line \"" HEADER " 1\" is missing before this one, or is damaged";
	return NULL;
}

/*
 * A prompt can stand on the header's own line, but a command can end in the same
 * words. So with text before it, a header counts only if the system record follows.
 */
static void read_header(struct envelope *envelope)
{
	struct lines *lines = envelope->console.lines;
	u64 version = 0, header_line = 0, cause_line = 0;
	const char *cause = NULL, *header;
	char *line;

	while ((line = console_next(&envelope->console))) {
		if (header_line && has_type(line, "system")) {
			envelope->ahead = line;
			break;
		}
		header = find_header(line, &version);
		header_line = header ? lines->number : 0;
		if (header == line)
			break;
		if (!cause) {
			cause = explain_line(line);
			cause_line = cause || !cause_line ? lines->number : cause_line;
		}
	}
	if (lines->failed)
		return;
	if (!line) {
		lines->number = cause_line;
		if (!cause && (cause_line || lines->bytes > 3))
			cause = "not a dump, which starts with \"" HEADER " 1\"";
		lines_fail(lines, "%s", cause ?: "the file is empty");
	} else if (version > DUMP_VERSION) {
		lines->number = header_line;
		lines_fail(lines, "the dump has format version %llu and this kprof reads version %d: use a newer kprof",
			   version, DUMP_VERSION);
	} else {
		line = xasprintf(HEADER " %llu", version);
		add_to_checksum(envelope, line, header_line);
		free(line);
	}
}

void envelope_open(struct envelope *envelope, struct lines *lines)
{
	*envelope = (struct envelope){ .console.lines = lines };
	checksum_init(&envelope->checksum);
	/* A serial line yields NUL bytes when the other end starts or stops. */
	lines->allow_nul = true;
	read_header(envelope);
	lines->allow_nul = false;
	envelope->stopped = lines->failed;
}

static bool has_known_type(const char *line)
{
	for (enum record_type type = 0; type < RECORD_TYPES; type++) {
		if (has_type(line, schemas[type].name))
			return true;
	}
	return false;
}

/* A record of a later version is told from other text by its form: a type, and then a field. */
static bool is_record(const char *line)
{
	const char *rest = line;

	while ((*rest >= 'a' && *rest <= 'z') || *rest == '_' ||
	       (rest > line && isdigit((unsigned char)*rest)))
		rest++;
	if (*rest != ' ')
		return !*rest;
	return rest[1 + strcspn(rest + 1, " =")] == '=' || has_known_type(line);
}

static void report_damage(struct envelope *envelope)
{
	const struct checksum *checksum = &envelope->checksum;
	struct lines *lines = envelope->console.lines;
	u64 end_line = lines->number, count = envelope->numbers.count;
	u64 differs = min_u64(checksum->differs, count);
	char *place;

	if (differs < count)
		lines->number = envelope->numbers.at[differs];
	if (checksum->agreed < differs)
		place = xasprintf("between line %u and this one",
				  envelope->numbers.at[checksum->agreed]);
	else
		place = xstrdup("in this line, or lines are missing before it");
	lines_fail(lines, "the dump is damaged %s: its checksum does not match. If you edited it on purpose, delete the field adler32 from line %llu",
		   place, end_line);
	free(place);
}

static void verify(struct envelope *envelope, const char *end)
{
	const char *sum = find_value(end, " adler32="), *count = find_value(end, " records=");
	struct lines *lines = envelope->console.lines;
	u64 number = 0;

	if (sum && (!parse_word(sum, &number) || number != envelope->checksum.sum)) {
		if (lines->cut && envelope->checksum.agreed == envelope->numbers.count)
			lines_fail(lines, "the checksum does not match%s", cut_hint(lines));
		else
			report_damage(envelope);
	} else if (!sum && envelope->stray_line) {
		lines->number = envelope->stray_line;
		lines_fail(lines, "this is no record. It may be damaged, or be the rest of a line that a terminal wrapped");
	} else if (!count || !parse_word(count, &number)) {
		lines_fail(lines, "the end record does not give the number of records%s",
			   cut_hint(lines));
	} else if (number != envelope->records) {
		lines_fail(lines, "the end counts %llu records, but %llu came before it: lines were lost or added%s",
			   number, envelope->records, cut_hint(lines));
	}
}

static void refuse_second_dump(struct lines *lines)
{
	lines_fail(lines, "a second dump starts here: keep each in a file of its own, and add them up with kprof merge");
}

/* Any text may follow a dump, but for records, which would be left out in silence. */
static void read_remainder(struct envelope *envelope)
{
	struct lines *lines = envelope->console.lines;
	u64 version;
	char *line;

	lines->allow_nul = true;
	while ((line = console_next(&envelope->console))) {
		if (find_header(line, &version) == line || starts_with(line, "system release="))
			refuse_second_dump(lines);
		else if (has_known_type(line) && strchr(line, '=') && !is_prose(line))
			lines_fail(lines, "there is a record after the end of the dump");
	}
}

static void read_check(struct envelope *envelope, const char *line)
{
	const char *marks = find_value(line, " marks=");
	u64 first;

	if (marks && parse_word(find_value(line, " first=") ?: "0", &first))
		checksum_compare(&envelope->checksum, first, marks);
}

/* Returns a record, which can be the end record, or NULL at the file's end or after a failure. */
static char *next_record(struct envelope *envelope)
{
	struct lines *lines = envelope->console.lines;
	u64 version;
	char *line;

	while ((line = envelope->ahead ?: console_next(&envelope->console))) {
		envelope->ahead = NULL;
		if (has_type(line, "end") && !is_prose(line)) {
			envelope->ended = true;
			return line;
		}
		if (!is_record(line)) {
			if (find_header(line, &version))
				refuse_second_dump(lines);
			else if (!envelope->stray_line && !is_prose(line))
				envelope->stray_line = lines->number;
		} else if (envelope->records++ >= DUMP_MAX_RECORDS) {
			lines_fail(lines, "there are more records than the limit of %d",
				   DUMP_MAX_RECORDS);
		} else if (has_type(line, "check")) {
			read_check(envelope, line);
		} else {
			add_to_checksum(envelope, line, lines->number);
			return line;
		}
	}
	return NULL;
}

char *envelope_next(struct envelope *envelope)
{
	struct lines *lines = envelope->console.lines;
	char *line;

	if (lines->failed)
		return NULL;
	line = next_record(envelope);
	if (line && !envelope->ended)
		return line;
	if (line) {
		verify(envelope, line);
		read_remainder(envelope);
	} else if (!lines->failed) {
		lines_fail(lines, "the dump is cut short: it has no end record");
	}
	envelope->stopped = true;
	return NULL;
}

void envelope_close(struct envelope *envelope)
{
	struct lines *lines = envelope->console.lines;
	char *line;

	if (!envelope->stopped) {
		lines->failed = false;
		do
			line = next_record(envelope);
		while (line && !envelope->ended);
		if (line && find_value(line, " adler32="))
			verify(envelope, line);
		lines->failed = true;
	}
	console_free(&envelope->console);
	checksum_free(&envelope->checksum);
	free(envelope->numbers.at);
}

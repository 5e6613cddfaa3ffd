// SPDX-License-Identifier: GPL-2.0
/* The dump reader. It trusts nothing: a dump may come from anywhere. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/errnos.h"
#include "lib/escape.h"
#include "model/build.h"
#include "model/envelope.h"
#include "model/match.h"
#include "model/ranges.h"
#include "model/schema.h"
#include "model/wait_sums.h"

/* Ids are mostly consecutive, so each map entry holds this many, which saves cache misses. */
#define IDS_PER_RUN 32

#define ID_SEEN (1ULL << 63)

/* @recording is the last one read, which owns the settings and rules that follow it. */
struct reader {
	struct lines lines;
	struct profile *profile;
	struct recording *recording;
	struct map ids[RECORD_TYPES];
	struct arena runs;
	struct map functions, metrics, counters, sites, split_nodes;
	VEC(u32) node_lines;
	struct wait_maps waits;
	bool has_system;
};

union record {
	struct system system;
	struct setting setting;
	struct rule rule;
	struct build build;
	struct metric metric;
	struct cpu_record cpu;
	struct function function;
	struct bucket_record bucket;
	struct skipped skipped;
	struct unmatched unmatched;
	struct recording recording;
	struct node node;
	struct counter counter;
	struct site site;
	struct task task;
	struct inflight inflight;
	struct slow_call slow;
	struct trace trace;
	struct event event;
	struct sleep sleep;
	struct wait wait;
	struct wait_cause wait_cause;
	struct error error;
	struct split split;
	struct split_bucket_record split_bucket;
	struct split_node split_node;
};

/*
 * lines_fail(), with a hint if the line has no newline: the file was probably
 * truncated there.
 */
#define refuse(reader, pattern, ...)					\
	lines_fail(&(reader)->lines, pattern "%s", ##__VA_ARGS__,	\
		   (reader)->lines.cut ? "; the dump seems cut short" : "")

/* Cuts the next word off @rest. Returns NULL if there is none. */
static char *next_word(char **rest)
{
	char *word = *rest, *end = strchrnul(word, ' ');

	*rest = *end ? end + 1 : end;
	*end = '\0';
	return *word ? word : NULL;
}

static bool parse_number(const char *text, u64 *number)
{
	u64 value = 0;

	do {
		unsigned int digit = *text - '0';

		if (digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	} while (*++text);
	*number = value;
	return true;
}

static int resolve(struct reader *reader, const struct field *field, u64 id, void *record)
{
	static const enum record_type targets[] = {
		[FIELD_FUNCTION] = RECORD_FUNCTION,
		[FIELD_NODE] = RECORD_NODE,
		[FIELD_COUNTER] = RECORD_COUNTER,
		[FIELD_ERROR] = RECORD_ERROR,
		[FIELD_SPLIT] = RECORD_SPLIT,
		[FIELD_TRACE] = RECORD_TRACE,
		[FIELD_WAIT] = RECORD_WAIT,
		[FIELD_METRIC] = RECORD_METRIC,
	};
	enum record_type type = targets[field->type];
	void **run;

	if (!id)
		return 0;
	run = map_get(&reader->ids[type], id / IDS_PER_RUN);
	if (!run || !run[id % IDS_PER_RUN])
		return refuse(reader, "%s=%llu, but no earlier %s has that id", field->key, id,
			      schemas[type].name);
	memcpy((char *)record + field->offset, &run[id % IDS_PER_RUN], sizeof(void *));
	return 0;
}

static int define_id(struct reader *reader, enum record_type type, u64 id, void *object)
{
	void **slot, **run;

	if (!id || id > UINT_MAX)
		return refuse(reader, "a %s needs an id from 1 to %u", schemas[type].name,
			      UINT_MAX);
	slot = map_slot(&reader->ids[type], id / IDS_PER_RUN);
	if (!*slot)
		*slot = arena_alloc(&reader->runs, IDS_PER_RUN * sizeof(void *));
	run = *slot;
	if (run[id % IDS_PER_RUN])
		return refuse(reader, "a second %s has id=%llu", schemas[type].name, id);
	run[id % IDS_PER_RUN] = object;
	return 0;
}

static int refuse_number(struct reader *reader, const char *key, const char *value)
{
	return refuse(reader, "%s=%.40s is not a decimal number from 0 to 2^64 - 1", key, value);
}

static int parse_value(struct reader *reader, const struct field *field, char *value, void *record)
{
	bool negative = field->type == FIELD_SIGNED && *value == '-';
	u64 number;

	if (field->type == FIELD_TEXT) {
		field_at(const char *, record, field) = value;
		if (unescape(value))
			return 0;
		return refuse(reader, "%s= has an escape other than \\x01 to \\xff", field->key);
	}
	if (!parse_number(value + negative, &number))
		return refuse_number(reader, field->key, value);
	if (field->type >= FIELD_FUNCTION && field->type <= FIELD_METRIC)
		return resolve(reader, field, number, record);
	field_at(u64, record, field) = number;
	if (negative && number)
		*(bool *)((char *)record + field->sign_offset) = true;
	return 0;
}

/* The index of @key, or @schema->count. Fields tend to come in order, so start at @guess. */
static size_t find_field(const struct schema *schema, size_t guess, const char *key, size_t length)
{
	for (size_t left = schema->count; left--; guess++) {
		if (guess >= schema->count)
			guess = 0;
		if (schema->fields[guess].length == length &&
		    !memcmp(schema->fields[guess].key, key, length))
			return guess;
	}
	return schema->count;
}

static int parse_fields(struct reader *reader, enum record_type type, char *rest,
			union record *record, u64 *id)
{
	const struct schema *schema = &schemas[type];
	size_t guess = 0;
	u64 seen = 0;
	char *key;

	memset(record, 0, schema->size);
	schema_for_each(field, type) {
		if (field->type == FIELD_TEXT)
			field_at(const char *, record, field) = "";
	}

	while ((key = next_word(&rest))) {
		char *value = strchr(key, '=');
		size_t index;
		u64 bit;

		if (!value)
			return refuse(reader, "\"%.40s\" is not of the form key=value", key);
		*value++ = '\0';
		if (schema->has_id && streq(key, "id")) {
			if (!parse_number(value, id))
				return refuse_number(reader, key, value);
			bit = ID_SEEN;
		} else {
			index = find_field(schema, guess, key, value - 1 - key);
			if (index == schema->count)
				continue;
			if (parse_value(reader, &schema->fields[index], value, record))
				return EXIT_FAILURE;
			guess = index + 1;
			bit = 1ULL << index;
		}
		if (seen & bit)
			return refuse(reader, "%s= is given twice", key);
		seen |= bit;
	}
	return 0;
}

/* Registers @object under @id and in @slot, the map entry of its name. Refuses duplicates. */
static int define(struct reader *reader, enum record_type type, u64 id, void *object,
		  const char *name, void **slot)
{
	if (!*name)
		return refuse(reader, "the %s has no name", schemas[type].name);
	if (define_id(reader, type, id, object))
		return EXIT_FAILURE;
	if (*slot)
		return refuse(reader, "the %s %.100s is listed twice", schemas[type].name, name);
	*slot = object;
	return 0;
}

static int add_metric(struct reader *reader, const struct metric *record, u64 id)
{
	struct metric *metric = profile_add_metric(reader->profile, record);

	if (metric->negative && !streq(metric->kind, "gauge"))
		return refuse(reader, "only a gauge can be negative");
	return define(reader, RECORD_METRIC, id, metric, metric->name,
		      map_slot_text(&reader->metrics, 0, metric->flat_name, ""));
}

static int add_cpu(struct reader *reader, const struct cpu_record *record)
{
	if (!record->metric)
		return refuse(reader, "the cpu record names no metric");
	if (record->share.negative && !streq(record->metric->kind, "gauge"))
		return refuse(reader, "only a gauge can be negative");
	vec_push(&record->metric->cpus, record->share);
	return 0;
}

static int add_function(struct reader *reader, const struct function *record, u64 id)
{
	struct function *function = profile_add_function(reader->profile, record);

	if (function->instance > UINT_MAX)
		return refuse(reader, "instance=%llu is too large", function->instance);
	return define(reader, RECORD_FUNCTION, id, function, function->name,
		      function_slot(&reader->functions, function));
}

static int append_bucket(struct reader *reader, struct histogram *histogram, struct bucket bucket)
{
	if (bucket.lo > bucket.hi ||
	    (histogram->count && bucket.lo <= histogram->at[histogram->count - 1].hi))
		return refuse(reader, "buckets must rise and not overlap");
	vec_push(histogram, bucket);
	return 0;
}

static int add_bucket(struct reader *reader, const struct bucket_record *record)
{
	if (!record->function == !record->metric)
		return refuse(reader, "a bucket belongs to either a function or a metric");
	return append_bucket(reader, record->function ? &record->function->histogram :
							&record->metric->histogram, record->bucket);
}

static int add_node(struct reader *reader, const struct node *record, u64 id)
{
	if (!record->function && (record->parent || !*record->name))
		return refuse(reader, "a node needs a function, or a name if it is a root");
	if (record->deferred ? record->function || (record->origin && record->origin->deferred) : !!record->origin)
		return refuse(reader, "only a named root can be deferred, and its origin must be a call");
	if (node_above(record) && node_above(record)->length >= DUMP_MAX_DEPTH)
		return refuse(reader, "the call path is deeper than the limit of %d",
			      DUMP_MAX_DEPTH);
	vec_push(&reader->node_lines, reader->lines.number);
	return define_id(reader, RECORD_NODE, id, profile_add_node(reader->profile, record));
}

static int add_counter(struct reader *reader, const struct counter *record, u64 id)
{
	struct counter *counter = profile_add_counter(reader->profile, record);

	return define(reader, RECORD_COUNTER, id, counter, counter->name,
		      map_slot_text(&reader->counters, 0, counter->name, ""));
}

static int add_error(struct reader *reader, const struct error *record, u64 id)
{
	if (!record->node || !record->node->function || !record->number || record->number > MAX_ERRNO)
		return refuse(reader, "an error needs a function's node, and an errno from 1 to %d",
			      MAX_ERRNO);
	if (record->from && record->from->node->depth <= record->node->depth)
		return refuse(reader, "an error can only follow from one on a deeper path");
	return define_id(reader, RECORD_ERROR, id, profile_add_error(reader->profile, record));
}

static int add_trace(struct reader *reader, const struct trace *record, u64 id)
{
	const struct slow_call *call = &record->call;

	if (!call->function || !call->node || call->node->function != call->function)
		return refuse(reader, "a trace needs a function, and a node of that function");
	return define_id(reader, RECORD_TRACE, id, profile_add_trace(reader->profile, record));
}

static int add_event(struct reader *reader, enum record_type type, struct event *record)
{
	record->type = type - RECORD_CALL;
	if (!record->trace || !record->node ||
	    record->node->depth + (type == RECORD_INTERRUPT) <= record->trace->call.node->depth)
		return refuse(reader, "the %s needs a trace, and a node inside that trace's call",
			      schemas[type].name);
	profile_add_event(reader->profile, record);
	return 0;
}

static int add_wait_record(struct reader *reader, enum record_type type, union record *record, u64 id)
{
	struct profile *profile = reader->profile;

	if (type == RECORD_WAIT)
		return define_id(reader, type, id, waits_add(profile, &reader->waits, type, &record->wait));
	if (type == RECORD_LOCK_WAIT && *record->wait.lock)
		waits_add(profile, &reader->waits, type, &record->wait);
	else if (type == RECORD_WAIT_CAUSE && record->wait_cause.wait && record->wait_cause.cause)
		waits_add_cause(profile, &reader->waits, &record->wait_cause);
	else if (type == RECORD_SLEEP && record->sleep.trace && record->sleep.wait)
		vec_push(&record->sleep.trace->sleeps, record_copy(profile, type, record));
	else
		return refuse(reader, "the %s does not say what it belongs to", schemas[type].name);
	return 0;
}

static int add_split_record(struct reader *reader, enum record_type type, union record *record,
			    u64 id)
{
	if (type == RECORD_SPLIT && record->split.function)
		return define_id(reader, type, id, profile_add_split(reader->profile, &record->split));
	if (type == RECORD_SPLIT_BUCKET && record->split_bucket.split)
		return append_bucket(reader, &record->split_bucket.split->figures.histogram,
				     record->split_bucket.bucket);
	if (type != RECORD_SPLIT_NODE || !record->split_node.split || !record->split_node.node)
		return refuse(reader, "the %s does not say what it belongs to", schemas[type].name);
	profile_add_split_node(reader->profile, &reader->split_nodes, &record->split_node);
	return 0;
}

static int add_record(struct reader *reader, enum record_type type, union record *record, u64 id)
{
	struct recording *recording = reader->recording;
	struct profile *profile = reader->profile;

	if (reader->has_system == (type == RECORD_SYSTEM))
		return refuse(reader, "the system record must come once, first");

	switch (type) {
	case RECORD_SYSTEM:
		profile->system = *(struct system *)record_copy(profile, type, record);
		reader->has_system = true;
		break;
	case RECORD_METRIC:
		return add_metric(reader, &record->metric, id);
	case RECORD_CPU:
		return add_cpu(reader, &record->cpu);
	case RECORD_FUNCTION:
		return add_function(reader, &record->function, id);
	case RECORD_BUCKET:
		return add_bucket(reader, &record->bucket);
	case RECORD_NODE:
		return add_node(reader, &record->node, id);
	case RECORD_COUNTER:
		return add_counter(reader, &record->counter, id);
	case RECORD_TRACE:
		return add_trace(reader, &record->trace, id);
	case RECORD_CALL ... RECORD_SUMMED:
		return add_event(reader, type, &record->event);
	case RECORD_SLEEP ... RECORD_WAIT_CAUSE:
		return add_wait_record(reader, type, record, id);
	case RECORD_ERROR:
		return add_error(reader, &record->error, id);
	case RECORD_SPLIT ... RECORD_SPLIT_NODE:
		return add_split_record(reader, type, record, id);
	case RECORD_SITE:
		if (!record->site.counter)
			return refuse(reader, "the site names no counter");
		profile_add_site(profile, &reader->sites, &record->site);
		break;
	case RECORD_SETTING:
		if (recording)
			vec_push(&recording->settings, record_copy(profile, type, record));
		else
			vec_push(&profile->settings, record_copy(profile, type, record));
		break;
	case RECORD_RULE:
		if (recording)
			vec_push(&recording->first_rules, record_copy(profile, type, record));
		else
			vec_push(&profile->rules, record_copy(profile, type, record));
		break;
	case RECORD_RECORDING:
		reader->recording = record_copy(profile, type, record);
		vec_push(&profile->recordings, reader->recording);
		break;
	case RECORD_BUILD:
		vec_push(&profile->builds, record_copy(profile, type, record));
		break;
	case RECORD_SKIPPED:
		vec_push(&profile->skipped, record_copy(profile, type, record));
		break;
	case RECORD_UNMATCHED:
		vec_push(&profile->unmatched, record_copy(profile, type, record));
		break;
	case RECORD_TASK:
		vec_push(&profile->tasks, record_copy(profile, type, record));
		break;
	case RECORD_INFLIGHT:
		vec_push(&profile->inflight, record_copy(profile, type, record));
		break;
	case RECORD_SLOW:
		vec_push(&profile->slow_calls, record_copy(profile, type, record));
		break;
	case RECORD_TYPES:
		break;
	}
	return 0;
}

static int read_record(struct reader *reader, char *line)
{
	const char *name = next_word(&line);
	union record record;
	u64 id = 0;

	for (enum record_type type = 0; type < RECORD_TYPES; type++) {
		if (streq(name, schemas[type].name))
			return parse_fields(reader, type, line, &record, &id) ?:
			       add_record(reader, type, &record, id);
	}
	return 0;
}

/*
 * Returns a sibling of @first with the same function or name as an earlier one,
 * or NULL. @visitors has, for each function, the first node of the last list
 * that it was seen in.
 */
static struct node *find_twin(struct node *first, struct node **visitors, struct map *names)
{
	for (struct node *node = first; node; node = node->sibling) {
		void **slot;

		if (node->function) {
			if (visitors[node->function->index] == first)
				return node;
			visitors[node->function->index] = first;
			continue;
		}
		slot = map_slot_text(names, 0, node->name, "");
		if (*slot)
			return node;
		*slot = node;
	}
	return NULL;
}

static int check_paths(struct reader *reader)
{
	struct profile *profile = reader->profile;
	struct node **visitors = xcalloc(profile->functions.count, sizeof(*visitors));
	struct map names = {};
	struct node *twin = find_twin(profile->roots, visitors, &names);

	for (size_t i = 0; !twin && i < profile->nodes.count; i++)
		twin = find_twin(profile->nodes.at[i]->child, visitors, &names);
	map_free(&names);
	free(visitors);
	if (!twin)
		return 0;
	reader->lines.number = reader->node_lines.at[twin->index];
	return lines_fail(&reader->lines, "an earlier node has the same parent and function");
}

static int read_dump(struct reader *reader)
{
	struct envelope envelope;
	char *line;

	envelope_open(&envelope, &reader->lines);
	while ((line = envelope_next(&envelope)))
		read_record(reader, line);
	envelope_close(&envelope);
	if (reader->lines.failed)
		return EXIT_FAILURE;
	if (!reader->has_system)
		return lines_fail(&reader->lines, "the dump has no system record");
	profile_finish(reader->profile);
	if (!reader->profile->system.ranges)
		profile_derive_ranges(reader->profile);
	return check_paths(reader);
}

struct profile *profile_read(int fd, const char *source)
{
	struct reader reader = { .profile = profile_new(source) };

	lines_open(&reader.lines, fd, source, DUMP_MAX_LINE, DUMP_MAX_BYTES);
	if (read_dump(&reader)) {
		profile_free(reader.profile);
		reader.profile = NULL;
	}
	lines_close(&reader.lines);
	for (enum record_type type = 0; type < RECORD_TYPES; type++)
		map_free(&reader.ids[type]);
	arena_free(&reader.runs);
	map_free(&reader.functions);
	map_free(&reader.metrics);
	map_free(&reader.counters);
	map_free(&reader.sites);
	map_free(&reader.split_nodes);
	wait_maps_free(&reader.waits);
	free(reader.node_lines.at);
	return reader.profile;
}

struct profile *profile_load(const char *path)
{
	bool is_stdin = streq(path, "-");
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return profile_read(fd, is_stdin ? "stdin" : path);
	fail("cannot open %s: %s", path, strerror(errno));
	return NULL;
}

// SPDX-License-Identifier: GPL-2.0
/* Writes a profile as a dump. An object's id is its index plus one. */
#include "model/checksum.h"
#include "model/schema.h"

struct writer {
	FILE *out;
};

static void put_text(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (*text < '!' || *text > '~' || *text == '\\')
			fprintf(out, "\\x%02x", (unsigned char)*text);
		else
			putc_unlocked(*text, out);
	}
}

#define id_of(type, record, field) ({					\
	const struct type *target_ = field_at(struct type *, record, field); \
	target_ ? target_->index + 1ULL : 0;				\
})

static u64 field_number(const struct field *field, const void *record)
{
	switch (field->type) {
	case FIELD_FUNCTION:
		return id_of(function, record, field);
	case FIELD_NODE:
		return id_of(node, record, field);
	case FIELD_COUNTER:
		return id_of(counter, record, field);
	case FIELD_ERROR:
		return id_of(error, record, field);
	case FIELD_SPLIT:
		return id_of(split, record, field);
	case FIELD_TRACE:
		return id_of(trace, record, field);
	case FIELD_WAIT:
		return id_of(wait, record, field);
	case FIELD_METRIC:
		return id_of(metric, record, field);
	default:
		return field_at(u64, record, field);
	}
}

/* Fields that are 0 or empty are left out, which means the same. */
static void put_record(struct writer *writer, enum record_type type, const void *record, u64 id)
{
	FILE *out = writer->out;

	fputs(schemas[type].name, out);
	if (schemas[type].has_id)
		fprintf(out, " id=%llu", id);
	schema_for_each(field, type) {
		bool negative;
		u64 number;

		if (field->type == FIELD_TEXT) {
			if (*field_at(const char *, record, field)) {
				fprintf(out, " %s=", field->key);
				put_text(out, field_at(const char *, record, field));
			}
			continue;
		}
		negative = field->type == FIELD_SIGNED && ((char *)record)[field->sign_offset];
		number = field_number(field, record);
		if (number || field->type == FIELD_SIGNED)
			fprintf(out, " %s=%s%llu", field->key, negative ? "-" : "", number);
	}
	putc('\n', out);
}

#define put_all(writer, type, vec) do {					\
	for (size_t i_ = 0; i_ < (vec)->count; i_++)			\
		put_record(writer, type, (vec)->at[i_], i_ + 1);	\
} while (0)

static void put_buckets(struct writer *writer, const struct histogram *histogram,
			struct bucket_record record)
{
	for (size_t i = 0; i < histogram->count; i++) {
		record.bucket = histogram->at[i];
		if (record.bucket.count || record.metric)
			put_record(writer, RECORD_BUCKET, &record, 0);
	}
}

static void put_splits(struct writer *writer, const struct profile *profile)
{
	struct bucket bucket;
	struct split *split;

	vec_for_each(split, &profile->splits) {
		put_record(writer, RECORD_SPLIT, split, split->index + 1);
		vec_for_each(bucket, &split->figures.histogram) {
			if (bucket.count)
				put_record(writer, RECORD_SPLIT_BUCKET,
					   &(struct split_bucket_record){ split, bucket }, 0);
		}
	}
	put_all(writer, RECORD_SPLIT_NODE, &profile->split_nodes);
}

static void put_traces(struct writer *writer, const struct profile *profile)
{
	struct trace *trace;
	struct event *event;

	vec_for_each(trace, &profile->traces) {
		put_record(writer, RECORD_TRACE, trace, trace->index + 1);
		vec_for_each(event, &trace->events)
			put_record(writer, RECORD_CALL + event->type, event, 0);
		put_all(writer, RECORD_SLEEP, &trace->sleeps);
	}
}

void profile_write(const struct profile *profile, FILE *out)
{
	struct writer writer = { checksum_open_dump(out) };
	struct function *function;
	struct cpu_share share;
	struct metric *metric;

	fprintf(writer.out, "prof_dump %d\n", DUMP_VERSION);
	put_record(&writer, RECORD_SYSTEM, &profile->system, 0);
	put_all(&writer, RECORD_SETTING, &profile->settings);
	put_all(&writer, RECORD_RULE, &profile->rules);
	put_all(&writer, RECORD_BUILD, &profile->builds);
	vec_for_each(metric, &profile->metrics) {
		put_record(&writer, RECORD_METRIC, metric, metric->index + 1);
		put_buckets(&writer, &metric->histogram, (struct bucket_record){ NULL, metric });
		vec_for_each(share, &metric->cpus) {
			if (share.value)
				put_record(&writer, RECORD_CPU,
					   &(struct cpu_record){ metric, share }, 0);
		}
	}
	vec_for_each(function, &profile->functions) {
		put_record(&writer, RECORD_FUNCTION, function, function->index + 1);
		put_buckets(&writer, &function->histogram, (struct bucket_record){ function });
	}
	put_all(&writer, RECORD_SKIPPED, &profile->skipped);
	put_all(&writer, RECORD_UNMATCHED, &profile->unmatched);
	put_all(&writer, RECORD_NODE, &profile->nodes);
	put_all(&writer, RECORD_WAIT, &profile->waits);
	put_all(&writer, RECORD_WAIT_CAUSE, &profile->wait_causes);
	put_all(&writer, RECORD_LOCK_WAIT, &profile->lock_waits);
	put_all(&writer, RECORD_COUNTER, &profile->counters);
	put_all(&writer, RECORD_SITE, &profile->sites);
	put_all(&writer, RECORD_TASK, &profile->tasks);
	put_all(&writer, RECORD_INFLIGHT, &profile->inflight);
	put_all(&writer, RECORD_SLOW, &profile->slow_calls);
	put_traces(&writer, profile);
	put_all(&writer, RECORD_ERROR, &profile->errors);
	put_splits(&writer, profile);
	fclose(writer.out);
}

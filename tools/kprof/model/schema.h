/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of each record, listed once for reading, writing and combining. */
#ifndef KPROF_SCHEMA_H
#define KPROF_SCHEMA_H

#include "model/profile.h"

enum field_type {
	FIELD_TEXT,
	/* Numbers, by how those of two dumps combine. */
	FIELD_KEY,		/* left as it is */
	FIELD_SUM,		/* added and subtracted */
	FIELD_LEVEL,		/* a current amount: added, never subtracted */
	FIELD_MAX,
	FIELD_MIN,
	/* Pointers, which a dump gives as ids. */
	FIELD_FUNCTION,
	FIELD_NODE,
	FIELD_COUNTER,
	FIELD_ERROR,
	FIELD_SPLIT,
	FIELD_TRACE,
	FIELD_WAIT,
	FIELD_METRIC,
	/* A magnitude, with a bool at @sign_offset that is set if it is negative. */
	FIELD_SIGNED,
};

struct field {
	const char *key;
	size_t length;
	enum field_type type;
	size_t offset, sign_offset;
};

struct schema {
	const char *name;
	const struct field *fields;
	size_t count, size;
	bool has_id;
};

enum record_type {
	RECORD_NODE,
	RECORD_BUCKET,
	RECORD_FUNCTION,
	RECORD_SITE,
	RECORD_SYSTEM,
	RECORD_SETTING,
	RECORD_RULE,
	RECORD_BUILD,
	RECORD_METRIC,
	RECORD_CPU,
	RECORD_SKIPPED,
	RECORD_UNMATCHED,
	RECORD_RECORDING,
	RECORD_COUNTER,
	RECORD_TASK,
	RECORD_INFLIGHT,
	RECORD_SLOW,
	RECORD_TRACE,
	/* In the order of enum event_type. */
	RECORD_CALL,
	RECORD_INTERRUPT,
	RECORD_SUMMED,
	RECORD_SLEEP,
	RECORD_WAIT,
	RECORD_LOCK_WAIT,
	RECORD_WAIT_CAUSE,
	RECORD_ERROR,
	RECORD_SPLIT,
	RECORD_SPLIT_BUCKET,
	RECORD_SPLIT_NODE,
	RECORD_TYPES
};

/* Lines of a dump that have no struct of their own in profile.h. */
struct bucket_record {
	struct function *function;
	struct metric *metric;
	struct bucket bucket;
};

struct split_bucket_record {
	struct split *split;
	struct bucket bucket;
};

struct cpu_record {
	struct metric *metric;
	struct cpu_share share;
};

extern const struct schema schemas[RECORD_TYPES];

#define schema_for_each(field, type)					\
	for (const struct field *field = schemas[type].fields;		\
	     field < schemas[type].fields + schemas[type].count; field++)

#define field_at(type, record, field) (*(type *)((char *)(record) + (field)->offset))

/*
 * Copies a record's text and numbers into @profile. Pointers are copied as they
 * are; histograms, links and labels start empty.
 */
void *record_copy(struct profile *profile, enum record_type type, const void *record);
void record_add(enum record_type type, void *sum, const void *record);
void record_subtract(enum record_type type, void *record, const void *before);

#endif

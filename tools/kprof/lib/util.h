/* SPDX-License-Identifier: GPL-2.0 */
/* Types, messages, memory and vectors. Running out of memory ends kprof. */
#ifndef KPROF_UTIL_H
#define KPROF_UTIL_H

#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned long long u64;
typedef unsigned int u32;

#define U64_MAX ULLONG_MAX
#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL
#define EXIT_USAGE 2

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define __printf(a, b) __attribute__((__format__(printf, a, b)))

/*
 * Both print "kprof: " and one line on stderr. They escape it as put_printable()
 * does, so pass names as they are. fail() returns EXIT_FAILURE.
 */
__printf(1, 2) void note(const char *format, ...);
__printf(1, 2) int fail(const char *format, ...);
/* The message of the latest fail(). */
const char *last_failure(void);

void *xzalloc(size_t size);
void *xcalloc(size_t count, size_t size);
void *xrealloc(void *old, size_t count, size_t size);
char *xstrdup(const char *text);
__printf(1, 2) char *xasprintf(const char *format, ...);
__printf(1, 0) char *xvasprintf(const char *format, va_list args);
/* Appends to *@text, which starts as NULL and is the caller's to free. */
__printf(2, 3) void xappendf(char **text, const char *format, ...);

/* fprintf() through put_printable(), which escapes a newline in @format too. */
__printf(2, 3) void printable_printf(FILE *out, const char *format, ...);

u64 monotonic_ns(void);

static inline bool streq(const char *a, const char *b)
{
	return !strcmp(a, b);
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Whether a list that xappendf() is building is still shorter than @limit. */
static inline bool has_room(const char *text, size_t limit)
{
	return !text || strlen(text) < limit;
}

/* A dump may hold any 64-bit number, so sums stop at the limits. */
static inline u64 sat_add(u64 a, u64 b)
{
	return a + b < a ? U64_MAX : a + b;
}

static inline u64 sat_sub(u64 a, u64 b)
{
	return a > b ? a - b : 0;
}

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max_u64(u64 a, u64 b)
{
	return a > b ? a : b;
}

static inline int compare_u64(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

/* Rounds to the nearest number that a u64 can hold. */
static inline u64 round_u64(double value)
{
	if (!(value > 0))
		return 0;
	return value >= 0x1p64 ? U64_MAX : (u64)(value + 0.5);
}

/* A growing array. All zeroes is an empty one; free(vec.at) releases it. */
#define VEC(type) struct { typeof(type) *at; size_t count, room; }

#define vec_push(vec, item) do {					\
	typeof(vec) v_ = (vec);						\
									\
	if (v_->count == v_->room) {					\
		v_->room = v_->room ? 2 * v_->room : 4;			\
		v_->at = xrealloc(v_->at, v_->room, sizeof(*v_->at));	\
	}								\
	v_->at[v_->count++] = (item);					\
} while (0)

/* Sets the caller's variable @item to each element in turn. */
#define vec_for_each(item, vec)						\
	for (size_t item##_i = 0;					\
	     item##_i < (vec)->count && ((item) = (vec)->at[item##_i], 1); \
	     item##_i++)

#define vec_sort(vec, compare)						\
	sort_array((vec)->at, (vec)->count, sizeof(*(vec)->at), compare)

/* qsort() that also takes an empty array at NULL. */
void sort_array(void *base, size_t count, size_t size,
		int (*compare)(const void *, const void *));

/* Zeroed memory that is freed all at once. All zeroes is an empty arena. */
struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
};

void *arena_alloc(struct arena *arena, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
__printf(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
void arena_free(struct arena *arena);

#endif

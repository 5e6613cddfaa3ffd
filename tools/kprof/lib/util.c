// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "lib/escape.h"
#include "lib/util.h"

#define ARENA_BLOCK_BYTES (256 << 10)
#define MESSAGE_BYTES 2048

struct arena_block {
	struct arena_block *next;
	u64 data[];
};

static char failure[MESSAGE_BYTES];

/* Fills @message and prints it. It allocates nothing, so it can report a lack of memory. */
static __printf(2, 0) void say(char message[MESSAGE_BYTES], const char *format, va_list args)
{
	/* A second buffer, since last_failure() may be among @args. */
	char raw[MESSAGE_BYTES];

	vsnprintf(raw, sizeof(raw), format, args);
	copy_printable(message, MESSAGE_BYTES, raw);
	/* Keep results and messages in order where both go to one place. */
	fflush(stdout);
	fprintf(stderr, "kprof: %s\n", message);
}

void note(const char *format, ...)
{
	char message[MESSAGE_BYTES];
	va_list args;

	va_start(args, format);
	say(message, format, args);
	va_end(args);
}

int fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(failure, format, args);
	va_end(args);
	return EXIT_FAILURE;
}

const char *last_failure(void)
{
	return failure;
}

static void *checked(void *memory)
{
	if (!memory)
		exit(fail("out of memory"));
	return memory;
}

void *xzalloc(size_t size)
{
	return xcalloc(1, size);
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ?: 1, size ?: 1));
}

void *xrealloc(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, count ?: 1, size));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}

void xappendf(char **text, const char *format, ...)
{
	size_t length = *text ? strlen(*text) : 0;
	va_list args;
	char *tail;

	va_start(args, format);
	tail = xvasprintf(format, args);
	va_end(args);
	*text = xrealloc(*text, length + strlen(tail) + 1, 1);
	memcpy(*text + length, tail, strlen(tail) + 1);
	free(tail);
}

void printable_printf(FILE *out, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	put_printable(out, text);
	free(text);
}

u64 monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

void sort_array(void *base, size_t count, size_t size,
		int (*compare)(const void *, const void *))
{
	if (count)
		qsort(base, count, size, compare);
}

void *arena_alloc(struct arena *arena, size_t size)
{
	void *memory;

	size = (size + sizeof(u64) - 1) / sizeof(u64) * sizeof(u64);
	if (size > arena->left || !arena->next) {
		size_t bytes = max_u64(size, arena->blocks ? ARENA_BLOCK_BYTES : 4096);
		struct arena_block *block = xzalloc(sizeof(*block) + bytes);

		block->next = arena->blocks;
		arena->blocks = block;
		arena->next = (char *)block->data;
		arena->left = bytes;
	}
	memory = arena->next;
	arena->next += size;
	arena->left -= size;
	return memory;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	size_t size = strlen(text) + 1;

	return memcpy(arena_alloc(arena, size), text, size);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	char *text, *copy;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	copy = arena_strdup(arena, text);
	free(text);
	return copy;
}

void arena_free(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	*arena = (struct arena){};
}

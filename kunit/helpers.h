/* SPDX-License-Identifier: GPL-2.0 */
/* What suites share that needs no recording. */
#ifndef KP_KUNIT_HELPERS_H
#define KP_KUNIT_HELPERS_H

#include <kunit/test.h>
#include <linux/prandom.h>

struct kp_buffer;

/* Multiplies the seeds that random tests try. */
extern unsigned int kp_test_rounds;

/* A suite's init: fails each case that leaves memory from kp_alloc() behind. */
int kp_test_watch_memory(struct kunit *test);

/* These last until the test ends. */
void *kp_test_alloc(struct kunit *test, size_t size);
struct kp_buffer *kp_test_buffer(struct kunit *test);
char *kp_test_text(struct kunit *test, struct kp_buffer *buf);
char *kp_test_squeezed_text(struct kunit *test, struct kp_buffer *buf);

/* Runs @work in @count threads at once, and waits for them. */
void kp_test_threads(struct kunit *test, int count, void (*work)(void *arg, int thread), void *arg);

#define EXPECT_HAS(test, text, part) \
	KUNIT_EXPECT_TRUE_MSG(test, strstr(text, part), "\"%s\" is not in:\n%s", part, text)
#define EXPECT_LACKS(test, text, part) \
	KUNIT_EXPECT_FALSE_MSG(test, strstr(text, part), "\"%s\" is in:\n%s", part, text)

static inline u32 kp_test_below(struct rnd_state *random, u32 limit)
{
	return prandom_u32_state(random) % limit;
}

#endif

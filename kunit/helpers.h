/* SPDX-License-Identifier: GPL-2.0 */
/* What suites share that needs no recording. */
#ifndef PM_KUNIT_HELPERS_H
#define PM_KUNIT_HELPERS_H

#include <kunit/test.h>
#include <linux/prandom.h>

struct pm_buffer;

/* Multiplies the seeds that random tests try. */
extern unsigned int pm_test_rounds;

/* A suite's init: fails each case that leaves memory from pm_alloc() behind. */
int pm_test_watch_memory(struct kunit *test);

/* These last until the test ends. */
void *pm_test_alloc(struct kunit *test, size_t size);
struct pm_buffer *pm_test_buffer(struct kunit *test);
char *pm_test_text(struct kunit *test, struct pm_buffer *buf);
char *pm_test_squeezed_text(struct kunit *test, struct pm_buffer *buf);

/* Runs @work in @count threads at once, and waits for them. */
void pm_test_threads(struct kunit *test, int count, void (*work)(void *arg, int thread), void *arg);

#define EXPECT_HAS(test, text, part) \
	KUNIT_EXPECT_TRUE_MSG(test, strstr(text, part), "\"%s\" is not in:\n%s", part, text)
#define EXPECT_LACKS(test, text, part) \
	KUNIT_EXPECT_FALSE_MSG(test, strstr(text, part), "\"%s\" is in:\n%s", part, text)

static inline u32 pm_test_below(struct rnd_state *random, u32 limit)
{
	return prandom_u32_state(random) % limit;
}

#endif

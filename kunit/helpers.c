// SPDX-License-Identifier: GPL-2.0
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/uio.h>

#include "lib/buffer.h"
#include "lib/memory.h"
#include "helpers.h"

unsigned int kp_test_rounds = 1;
module_param_named(rounds, kp_test_rounds, uint, 0444);
MODULE_PARM_DESC(rounds, "Try this many times more seeds in random tests and fuzzers");

struct watch {
	struct kunit *test;
	size_t bytes;
};

static void check_memory(void *arg)
{
	struct watch *watch = arg;

	KUNIT_EXPECT_EQ_MSG(watch->test, kp_memory_bytes(), watch->bytes, "memory leaked");
}

/* Actions run in reverse, so this one comes after all that the case adds. */
int kp_test_watch_memory(struct kunit *test)
{
	struct watch *watch = kunit_kzalloc(test, sizeof(*watch), GFP_KERNEL);

	if (!watch)
		return -ENOMEM;
	*watch = (struct watch){ test, kp_memory_bytes() };
	return kunit_add_action(test, check_memory, watch);
}

void *kp_test_alloc(struct kunit *test, size_t size)
{
	void *memory = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

KUNIT_DEFINE_ACTION_WRAPPER(destroy_buffer, kp_buffer_destroy, struct kp_buffer *);

/* It has a quota of its own. */
struct kp_buffer *kp_test_buffer(struct kunit *test)
{
	struct kp_quota *quota = kp_test_alloc(test, sizeof(*quota));
	struct kp_buffer *buf = kp_buffer_create(quota);

	KUNIT_ASSERT_NOT_NULL(test, buf);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy_buffer, buf), 0);
	quota->limit = SZ_1M;
	return buf;
}

char *kp_test_text(struct kunit *test, struct kp_buffer *buf)
{
	struct kvec vec = { kp_test_alloc(test, buf->length + 1), buf->length };
	struct iov_iter iter;
	loff_t pos = 0;

	KUNIT_ASSERT_EQ(test, buf->error, 0);
	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, vec.iov_len);
	KUNIT_ASSERT_EQ(test, kp_buffer_read(buf, &iter, &pos), (ssize_t)buf->length);
	return vec.iov_base;
}

/* The text with one space between words, and none at the start of a line. */
char *kp_test_squeezed_text(struct kunit *test, struct kp_buffer *buf)
{
	char *text = kp_test_text(test, buf), *from, *to = text;

	for (from = text; *from; from++)
		if (*from != ' ' || (to != text && to[-1] != ' ' && to[-1] != '\n'))
			*to++ = *from;
	*to = '\0';
	return text;
}

struct thread {
	struct task_struct *task;
	struct completion *start;
	struct completion done;
	void (*work)(void *arg, int thread);
	void *arg;
	int number;
};

static int run_thread(void *arg)
{
	struct thread *thread = arg;

	wait_for_completion(thread->start);
	thread->work(thread->arg, thread->number);
	kthread_complete_and_exit(&thread->done, 0);
}

void kp_test_threads(struct kunit *test, int count, void (*work)(void *arg, int thread), void *arg)
{
	struct thread *threads = kp_test_alloc(test, count * sizeof(*threads));
	DECLARE_COMPLETION_ONSTACK(start);
	int i, started;

	for (started = 0; started < count; started++) {
		struct thread *thread = &threads[started];

		*thread = (struct thread){ .start = &start, .work = work, .arg = arg,
					   .number = started };
		init_completion(&thread->done);
		thread->task = kthread_create(run_thread, thread, "kp_test/%d", started);
		if (IS_ERR(thread->task))
			break;
		kthread_bind(thread->task, cpumask_nth(started % num_online_cpus(), cpu_online_mask));
		wake_up_process(thread->task);
	}
	complete_all(&start);
	for (i = 0; i < started; i++)
		wait_for_completion(&threads[i].done);
	KUNIT_ASSERT_EQ(test, started, count);
}

MODULE_DESCRIPTION("Unit tests of prof_metrics");
MODULE_LICENSE("GPL");

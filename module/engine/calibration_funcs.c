// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>
#include <linux/hash.h>
#include <linux/kernel.h>

#include "calibration_funcs.h"

/* The comments in assembly keep the compiler from merging them. */
noinline __noclone void kp_calibration_plain(unsigned long *word)
{
	asm volatile("/* plain */");
}

noinline void kp_calibration_call(unsigned long *word)
{
	asm volatile("/* call */");
}

noinline void kp_calibration_shared(unsigned long *word)
{
	asm volatile("/* shared */");
}

noinline void kp_calibration_twin(unsigned long *word)
{
	asm volatile("/* twin */");
}

noinline void kp_calibration_store(unsigned long *word)
{
	WRITE_ONCE(*word, 0);
}

noinline void kp_calibration_tail(unsigned long *word)
{
	kp_calibration_plain(word);
}

#define WORDS ARRAY_SIZE(((struct kp_crowd_data *)NULL)->words)
#define LINE (64 / sizeof(long))

void notrace kp_crowd_init(struct kp_crowd_data *data)
{
	int i;

	for (i = 0; i < WORDS; i++)
		data->words[i] = hash_32(i, 16);
}

/*
 * If a flag is set, updates two other words; no flag changes. The steps do not depend on each
 * other: a CPU that had to wait for one would run a hook meanwhile, and hide its cost.
 */
static __always_inline unsigned long step(struct kp_crowd_data *data, unsigned long key, int flag)
{
	unsigned long *first = &data->words[(3 * LINE * flag + 1) % WORDS];
	unsigned long *second = &data->words[(3 * LINE * flag + 2) % WORDS];

	if (!(READ_ONCE(data->words[LINE * flag % WORDS]) & 1))
		return key;
	WRITE_ONCE(*first, READ_ONCE(*first) + WORDS);
	WRITE_ONCE(*second, READ_ONCE(*second) + WORDS);
	return key + flag;
}

static __always_inline unsigned long work(struct kp_crowd_data *data, unsigned long key, int flags)
{
	return step(data, step(data, step(data, key, flags), flags + 31), flags + 62);
}

static __always_inline unsigned long nobody(struct kp_crowd_data *data, unsigned long key)
{
	return key;
}

/* A function's @path is a 1, and then a binary digit for each turn from the top of the tree. */
#define DEFINE_FUNC(family, attribute, path, left, right)				\
static noinline attribute unsigned long family##path(struct kp_crowd_data *data,	\
						     unsigned long key)			\
{											\
	key = left(data, work(data, key, 7 * 0b##path));				\
	key = right(data, work(data, key, 7 * 0b##path + 2));				\
	return work(data, key, 7 * 0b##path + 4);					\
}

#define LIST_FUNC(family, attribute, path, left, right) family##path,

/* Applies @each to a tree of so many levels, callees first. */
#define NODE(each, f, a, path)	each(f, a, path, f##path##0, f##path##1)
#define TREE1(each, f, a, path)	each(f, a, path, nobody, nobody)
#define TREE2(e, f, a, path)	TREE1(e, f, a, path##0) TREE1(e, f, a, path##1) NODE(e, f, a, path)
#define TREE3(e, f, a, path)	TREE2(e, f, a, path##0) TREE2(e, f, a, path##1) NODE(e, f, a, path)
#define TREE4(e, f, a, path)	TREE3(e, f, a, path##0) TREE3(e, f, a, path##1) NODE(e, f, a, path)
#define TREE5(e, f, a, path)	TREE4(e, f, a, path##0) TREE4(e, f, a, path##1) NODE(e, f, a, path)
#define TREE6(e, f, a, path)	TREE5(e, f, a, path##0) TREE5(e, f, a, path##1) NODE(e, f, a, path)

/* The top function calls itself for each further pass, which gives the tree new paths. */
#define DEFINE_CROWD(family, attribute)							\
TREE6(DEFINE_FUNC, family, attribute, 1)						\
static noinline attribute unsigned long family##top(struct kp_crowd_data *data,		\
						    unsigned long passes)		\
{											\
	unsigned long key = family##1(data, passes);					\
											\
	return work(data, passes > 1 ? key + family##top(data, passes - 1) : key, 0);	\
}

/* A clone would be called in place of the function that is hooked. */
DEFINE_CROWD(kp_crowd_, __noclone)
DEFINE_CROWD(kp_yardstick_, __noclone notrace)

kp_crowd_func *const kp_crowd_funcs[KP_CROWD_FUNCS] = {
	TREE6(LIST_FUNC, kp_crowd_, unused, 1)
	kp_crowd_top
};

/* The result is stored so that the compiler keeps the two copies alike. */
void notrace kp_crowd_run(struct kp_crowd_data *data, bool yardstick)
{
	data->result = yardstick ? kp_yardstick_top(data, KP_CROWD_PASSES) :
				   kp_crowd_top(data, KP_CROWD_PASSES);
}

void notrace kp_crowd_run_leaf(struct kp_crowd_data *data, bool yardstick, int calls)
{
	unsigned long key = 0;

	while (calls--)
		key = yardstick ? kp_yardstick_100000(data, key) : kp_crowd_100000(data, key);
	data->result = key;
}

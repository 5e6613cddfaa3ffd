/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A "capture" is an expression on a function: a split, a condition of "when", or one end of a pair.
 *
 * A call of a split function gets a node of its own for each value, and so does all that it
 * calls. Those nodes get tallies like any other, so only the split call itself costs more.
 * Each has a "plain" node, the same path without values, under which snapshots add it up.
 */
#ifndef KP_PROFILE_CAPTURE_H
#define KP_PROFILE_CAPTURE_H

#include <linux/hash.h>

#include "core.h"
#include "entry.h"
#include "expr.h"

/* In each of the three settings. */
#define KP_CAPTURES	8
/* With the splits that are no longer set, whose figures stay until a reset. */
#define KP_SPLITS_KEPT	16
#define KP_VALUES	1024
#define KP_VALUE_BITS	11
/* In &kp_split.values, after the others. */
#define KP_VALUE_OTHER		KP_VALUES
#define KP_VALUE_UNREADABLE	(KP_VALUES + 1)
#define KP_ALL_VALUES		(KP_VALUES + 2)

/**
 * struct kp_capture - One entry of a setting. Padding is zeroed, so memcmp() compares two.
 * @function: The function's name.
 * @module: Its module; empty for the kernel itself.
 * @key: The expression as the user wrote it. Only shown.
 * @enum_id: The BTF type that has names for the values, or 0. Only shown.
 * @expr: The expression.
 * @op: A condition's &enum kp_op.
 * @operand: What a condition compares with.
 * @resource: In a pair, the name of what the function gets or puts.
 * @releases: It puts that.
 * @counter: The counter of that name, once the setting has been accepted.
 */
struct kp_capture {
	char function[128];
	char module[64];
	char key[256];
	u32 enum_id;
	struct kp_expr expr;
	u8 op;
	struct kp_reading operand;
	char resource[128];
	bool releases;
	struct kp_counter *counter;
};

/**
 * struct kp_value - One value of a split.
 * @next: Its hash chain, which grows at the end by compare-and-swap.
 * @reading: The value.
 * @split: Its split's index in &kp_captures.splits.
 * @bins: The wall times of its calls that no shard has.
 */
struct kp_value {
	struct kp_value *next;
	struct kp_reading reading;
	u8 split;
	atomic64_t bins[KP_BINS];
};

/**
 * struct kp_split - A split.
 * @capture: What it was made for.
 * @expr: The copy of that expression which hooks use, and write to.
 * @func: Its function, once that has been selected; else NULL.
 * @used: How many of the first KP_VALUES @values have been handed out.
 * @chains: Values by hash.
 * @values: The values.
 */
struct kp_split {
	struct kp_capture capture;
	struct kp_expr expr;
	struct kp_func *func;
	atomic_t used;
	struct kp_value *chains[1 << KP_VALUE_BITS];
	struct kp_value values[KP_ALL_VALUES];
};

/**
 * struct kp_captures - The captures of one profile. What hooks use changes while frozen.
 * @splits: Each is NULL, or stays until a reset. &kp_func.split is an index here, plus 1.
 * @nr_conditions: How many @conditions there are.
 * @conditions: The conditions.
 * @condition_funcs: The function of each, or NULL.
 * @nr_pairs: How many @pairs there are.
 * @pairs: The entries of "pair".
 * @pair_funcs: The function of each, or NULL.
 */
struct kp_captures {
	struct kp_split *splits[KP_SPLITS_KEPT];
	u32 nr_conditions;
	struct kp_capture conditions[KP_CAPTURES];
	const struct kp_func *condition_funcs[KP_CAPTURES];
	u32 nr_pairs;
	struct kp_capture pairs[KP_CAPTURES];
	struct kp_func *pair_funcs[KP_CAPTURES];
};

/* From 1, and unique in the profile. It fits &kp_frame.value. */
static inline u16 kp_value_id(const struct kp_split *split, const struct kp_value *value)
{
	return value->split * KP_ALL_VALUES + (value - split->values) + 1;
}

/*
 * The value of @split for the register @word. Safe in any context. Without @add, a value
 * that the table has room for but lacks gives NULL.
 */
struct kp_value *kp_split_value(struct kp_split *split, unsigned long word, bool add);

/* The rules of stack.h apply to these. */
void kp_split_enter(struct kp_profile *profile, struct kp_frame *frame, const struct kp_call *call);
void kp_split_leave(struct kp_cpu *cpu, struct kp_frame *last, unsigned long result);
bool kp_conditions_hold(struct kp_cpu *cpu, const struct kp_func *func, const struct kp_call *call);

/* These sleep. The caller keeps them apart, and keeps snapshots out of the last two. */
int kp_captures_reserve(struct kp_profile *profile, const struct kp_capture *splits, u32 count,
			struct kp_error *err);
void kp_captures_sweep(struct kp_profile *profile);
void kp_captures_destroy(struct kp_profile *profile);

/* Only while frozen; the first also while the profile is stopped. */
void kp_captures_unbind(struct kp_profile *profile);
void kp_captures_bind(struct kp_profile *profile, const struct kp_capture *splits, u32 nr_splits,
		      const struct kp_capture *conditions, u32 nr_conditions);
void kp_captures_bind_pairs(struct kp_profile *profile, const struct kp_capture *ends, u32 count);
void kp_captures_clear(struct kp_captures *captures);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Expressions, for the settings "split", "when" and "pair". kprof resolves names and types,
 * so here an expression is only a register and some offsets.
 */
#ifndef KP_PROFILE_EXPR_H
#define KP_PROFILE_EXPR_H

#include <linux/string.h>
#include <linux/types.h>

#include "kcompat/registers.h"

#define KP_EXPR_STEPS	8
/* With its NUL. */
#define KP_TEXT_BYTES	64
#define KP_TEXT_WORDS	(KP_TEXT_BYTES / sizeof(long))
/* In &kp_expr.source, after the arguments. */
#define KP_FROM_RESULT	KP_ARGUMENTS
/* What log2() gives for the numbers that have none. */
#define KP_LOG2_ZERO	(-1)
#define KP_LOG2_NEGATIVE (-2)

enum kp_type { KP_TYPE_UNSIGNED, KP_TYPE_SIGNED, KP_TYPE_POINTER, KP_TYPE_TEXT };

/**
 * struct kp_expr - How to get a value from a register.
 * @offsets: Each is added to the address so far, which at first is the register. All but
 *	the last lead to a pointer, which is the next address. The last leads to the value.
 * @steps: How many @offsets there are. With none, the value is in the register.
 * @source: The argument's register, counted from 0, or KP_FROM_RESULT.
 * @type: Its &enum kp_type.
 * @shift: The lowest bit of a number, in its register or from its first byte.
 * @bits: The width of a number.
 * @bytes: The most that text can have: the size of its array, or KP_TEXT_BYTES.
 * @log2: The value is the number's logarithm, rounded down.
 * @in_user: A bit for each step that has read user memory. BTF does not say which pointers
 *	are __user, and a process can put a kernel address in one. So such a step reads no
 *	kernel memory from then on. Any CPU may set a bit.
 */
struct kp_expr {
	u32 offsets[KP_EXPR_STEPS];
	u8 steps;
	u8 source;
	u8 type;
	u8 shift;
	u8 bits;
	u8 bytes;
	bool log2;
	u8 in_user;
};

/**
 * struct kp_reading - The value of an expression in one call.
 * @number: The number, extended by its sign if it has one. For text, a hash.
 * @nr_words: How many @words the text takes; 0 for a number.
 * @cut: The text went on beyond what is here.
 * @text: The text, with NULs up to the end of its last word.
 * @words: The same.
 */
struct kp_reading {
	u64 number;
	u8 nr_words;
	bool cut;
	union {
		char text[KP_TEXT_BYTES];
		unsigned long words[KP_TEXT_WORDS];
	};
};

enum kp_op { KP_OP_EQ, KP_OP_NE, KP_OP_LT, KP_OP_LE, KP_OP_GT, KP_OP_GE, KP_OP_AND };

/*
 * These are safe in any context. @word is the register that @expr names. The first
 * returns false if memory on the way cannot be read.
 */
bool kp_expr_read(struct kp_expr *expr, unsigned long word, struct kp_reading *reading);
bool kp_expr_compare(const struct kp_expr *expr, const struct kp_reading *reading, enum kp_op op,
		     const struct kp_reading *operand);

static __always_inline bool kp_readings_equal(const struct kp_reading *a,
					      const struct kp_reading *b)
{
	unsigned int i;

	if (a->number != b->number || a->nr_words != b->nr_words || a->cut != b->cut)
		return false;
	for (i = 0; i < a->nr_words; i++)
		if (a->words[i] != b->words[i])
			return false;
	return true;
}

#endif

// SPDX-License-Identifier: GPL-2.0
#include <linux/bitops.h>
#include <linux/hash.h>
#include <linux/irqflags.h>
#include <linux/sched.h>
#include <asm/word-at-a-time.h>

#include "kcompat/peek.h"
#include "expr.h"

/* User memory is read only where it is the calling process's own, and only if it is paged in. */
static noinline bool copy_bytes(struct kp_expr *expr, unsigned int step, void *to,
				unsigned long address, size_t size)
{
	u8 in_user = READ_ONCE(expr->in_user);

	if (address < PAGE_SIZE)
		return false;
	if (!kp_is_user_address(address))
		return !(in_user & BIT(step)) && !copy_from_kernel_nofault(to, (void *)address, size);
	if (!in_task() || (current->flags & PF_KTHREAD) ||
	    copy_from_user_nofault(to, (void __user *)address, size))
		return false;
	if (!(in_user & BIT(step)))
		WRITE_ONCE(expr->in_user, in_user | BIT(step));
	return true;
}

/* Whether a whole word can be read at @address the quick way, without touching a second page. */
static __always_inline bool is_plain(const struct kp_expr *expr, unsigned long address)
{
	return likely(!kp_is_user_address(address) && !READ_ONCE(expr->in_user) &&
		      address >= PAGE_SIZE && offset_in_page(address) <= PAGE_SIZE - sizeof(long));
}

/* Reads at least @size bytes into the low end of @word. */
static __always_inline bool read_word(struct kp_expr *expr, unsigned int step,
				      unsigned long address, size_t size, unsigned long *word)
{
	if (is_plain(expr, address))
		return kp_peek_word(address, word);
	*word = 0;
	return copy_bytes(expr, step, word, address, size);
}

/* Text may end just before a page that is not there. */
static noinline bool read_text_slowly(struct kp_expr *expr, unsigned long address, size_t size,
				      unsigned long *word)
{
	size_t first = min_t(size_t, size, PAGE_SIZE - offset_in_page(address));
	unsigned int step = expr->steps - 1;

	*word = 0;
	if (!copy_bytes(expr, step, word, address, first))
		return false;
	return first == size || memchr(word, '\0', first) ||
	       copy_bytes(expr, step, (void *)word + first, address + first, size - first);
}

static bool read_text(struct kp_expr *expr, unsigned long address, struct kp_reading *reading)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long *word = reading->words, zeroes;
	size_t left = expr->bytes;
	u64 hash = 0;

	for (;; word++, address += sizeof(long), left -= sizeof(long)) {
		if (!left)
			*word = 0;
		else if (is_plain(expr, address) ?
			 !kp_peek_word(address, word) :
			 !read_text_slowly(expr, address, min(left, sizeof(long)), word))
			return false;
		if (left < sizeof(long))
			*word &= BIT(left * BITS_PER_BYTE) - 1;
		if (has_zero(*word, &zeroes, &constants)) {
			*word &= zero_bytemask(create_zero_mask(prep_zero_mask(*word, zeroes, &constants)));
			break;
		}
		if (word == &reading->words[KP_TEXT_WORDS - 1]) {
			reading->text[KP_TEXT_BYTES - 1] = '\0';
			reading->cut = true;
			break;
		}
		hash = (hash + *word) * GOLDEN_RATIO_64;
	}
	reading->number = hash + *word;
	reading->nr_words = word - reading->words + 1;
	return true;
}

static __always_inline u64 extract(const struct kp_expr *expr, u64 word)
{
	unsigned int spare = 64 - expr->bits;
	bool is_signed = expr->type == KP_TYPE_SIGNED;

	word <<= spare - expr->shift;
	word = is_signed ? (s64)word >> spare : word >> spare;
	if (!expr->log2)
		return word;
	if (is_signed && (s64)word < 0)
		return KP_LOG2_NEGATIVE;
	return word ? (s64)__fls(word) : KP_LOG2_ZERO;
}

static __always_inline bool read_value(struct kp_expr *expr, unsigned long word,
				       struct kp_reading *reading)
{
	unsigned int step;

	reading->nr_words = 0;
	reading->cut = false;
	for (step = 0; step + 1 < expr->steps; step++)
		if (!read_word(expr, step, word + expr->offsets[step], sizeof(long), &word))
			return false;
	if (expr->type == KP_TYPE_TEXT)
		return read_text(expr, word + expr->offsets[step], reading);
	if (expr->steps && !read_word(expr, step, word + expr->offsets[step],
				      BITS_TO_BYTES(expr->shift + expr->bits), &word))
		return false;
	reading->number = extract(expr, word);
	return true;
}

/*
 * Hooks turn interrupts off without telling lockdep. A page fault does tell it, and leaves it
 * so, and lockdep would then warn when the hook has turned them on again.
 */
bool kp_expr_read(struct kp_expr *expr, unsigned long word, struct kp_reading *reading)
{
	bool believed_on = lockdep_hardirqs_enabled();
	bool readable = read_value(expr, word, reading);

	if (believed_on && !lockdep_hardirqs_enabled())
		trace_hardirqs_on();
	return readable;
}

bool kp_expr_compare(const struct kp_expr *expr, const struct kp_reading *reading, enum kp_op op,
		     const struct kp_reading *operand)
{
	u64 left = reading->number, right = operand->number;
	bool less = expr->type == KP_TYPE_SIGNED || expr->log2 ? (s64)left < (s64)right : left < right;
	bool equal = left == right;

	if (expr->type == KP_TYPE_TEXT)
		equal = !reading->cut && !strcmp(reading->text, operand->text);
	switch (op) {
	case KP_OP_EQ:
		return equal;
	case KP_OP_NE:
		return !equal;
	case KP_OP_LT:
		return less;
	case KP_OP_LE:
		return less || equal;
	case KP_OP_GT:
		return !less && !equal;
	case KP_OP_GE:
		return !less;
	default:
		return left & right;
	}
}

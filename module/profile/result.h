/* SPDX-License-Identifier: GPL-2.0 */
/* What a function returns, and so which of its results are errors. */
#ifndef KP_PROFILE_RESULT_H
#define KP_PROFILE_RESULT_H

#include <linux/err.h>
#include <linux/string.h>
#include <linux/types.h>

/* Those from KP_RESULT_VOID on are never errors. symbols/btf.c keeps one in four bits. */
enum kp_result {
	KP_RESULT_UNKNOWN,
	KP_RESULT_POINTER,
	KP_RESULT_S8,
	KP_RESULT_S16,
	KP_RESULT_S32,
	KP_RESULT_S64,
	KP_RESULT_VOID,
	KP_RESULT_U8,		/* or bool */
	KP_RESULT_U16,
	KP_RESULT_U32,
	KP_RESULT_U64,
	KP_RESULT_ENUM,		/* of 32 bits */
	KP_RESULT_OTHER,	/* such as a struct */
};

/*
 * The fast exits' test, which needs no type. It holds for every error but those of a narrow
 * type, whose upper bits can be anything. So calls with such a type always end slowly.
 */
static __always_inline bool kp_may_be_error(unsigned long value)
{
	return (u32)value >= (u32)-MAX_ERRNO;
}

static inline bool kp_result_is_narrow(enum kp_result type)
{
	return type == KP_RESULT_S8 || type == KP_RESULT_S16;
}

/* The errno that @value, the result register, stands for; or 0. */
static inline unsigned int kp_result_errno(enum kp_result type, unsigned long value)
{
	long number = value;

	if (type >= KP_RESULT_VOID)
		return 0;
	if (type == KP_RESULT_S8)
		number = (s8)value;
	else if (type == KP_RESULT_S16)
		number = (s16)value;
	/* An int mostly comes with an upper half of 0, which no pointer has. */
	else if (type == KP_RESULT_S32 || (type == KP_RESULT_UNKNOWN && value == (u32)value))
		number = (s32)value;
	return number < 0 && number >= -MAX_ERRNO ? -number : 0;
}

/*
 * Whether an error of the function @name may be none. A clone has the type of its original,
 * but GCC takes an unused result away from an ".isra" or a ".part" clone.
 */
static inline bool kp_result_is_guess(enum kp_result type, const char *name)
{
	return type == KP_RESULT_UNKNOWN || strstr(name, ".isra") || strstr(name, ".part");
}

#endif

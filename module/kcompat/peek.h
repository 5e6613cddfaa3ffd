/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a word of kernel memory that may not be there. Safe in any context. */
#ifndef KP_KCOMPAT_PEEK_H
#define KP_KCOMPAT_PEEK_H

#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

/* UML's kernel lives at low addresses. */
static inline bool kp_is_user_address(unsigned long address)
{
	return !IS_ENABLED(CONFIG_UML) && (long)address >= 0;
}

/* Whether @number could be an address in the kernel, and is no small negative number. */
static inline bool kp_is_like_address(u64 number)
{
	return number >> 56 == 0xff && number < (u64)-SZ_4M;
}

/*
 * User addresses. On x86-64 also the vsyscall page, and addresses that are not canonical, for
 * which the fault handler would warn.
 */
static __always_inline bool kp_is_refused_address(unsigned long address)
{
#if defined(CONFIG_X86_64) && !defined(CONFIG_UML)
	return address < ~__VIRTUAL_MASK || address >= VSYSCALL_ADDR;
#else
	return kp_is_user_address(address);
#endif
}

/*
 * On x86-64 and arm64 this is copy_from_kernel_nofault() without the call, which is itself
 * hooked under a wide filter.
 */
static __always_inline bool kp_peek_word(unsigned long address, unsigned long *word)
{
#if (defined(CONFIG_X86_64) && !defined(CONFIG_UML)) || defined(CONFIG_ARM64)
	if (kp_is_refused_address(address))
		return false;
	pagefault_disable();
	__get_kernel_nofault(word, (void *)address, unsigned long, failed);
	pagefault_enable();
	return true;
failed:
	pagefault_enable();
	return false;
#else
	return !copy_from_kernel_nofault(word, (void *)address, sizeof(*word));
#endif
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Asks ftrace where functions can be hooked. */
#ifndef KP_KCOMPAT_FTRACE_IPS_H
#define KP_KCOMPAT_FTRACE_IPS_H

#include "lib/error.h"

/**
 * struct kp_ftrace_ips - Addresses of ftrace sites.
 * @ips: The addresses, in no order.
 * @count: How many there are.
 */
struct kp_ftrace_ips {
	unsigned long *ips;
	size_t count;
};

int kp_ftrace_ips_list(struct kp_ftrace_ips *sites, unsigned long known, struct kp_error *err);
void kp_ftrace_ips_free(struct kp_ftrace_ips *sites);
int kp_ftrace_ip_of(unsigned long function, unsigned long *ip, struct kp_error *err);

#endif

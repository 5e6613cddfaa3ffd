/* SPDX-License-Identifier: GPL-2.0 */
/* Asks ftrace where functions can be hooked. */
#ifndef PM_HOOKS_SITES_H
#define PM_HOOKS_SITES_H

#include "../core/error.h"

/**
 * struct pm_sites - Addresses of ftrace sites.
 * @ips: The addresses, in no order.
 * @count: How many there are.
 */
struct pm_sites {
	unsigned long *ips;
	size_t count;
};

int pm_sites_list(struct pm_sites *sites, struct pm_error *err);
void pm_sites_free(struct pm_sites *sites);
int pm_site_of(unsigned long function, unsigned long *ip, struct pm_error *err);

#endif

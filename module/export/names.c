// SPDX-License-Identifier: GPL-2.0
/* Names for the parts of a path that are not functions. */
#include <linux/string.h>

#include "render.h"

/* NULL for the root of tasks' calls, which is not shown. */
const char *pm_root_name(const struct pm_recording *rec, const struct pm_node *root)
{
	static const char *const names[PM_ROOTS] = {
		[PM_LEVEL_SOFTIRQ] = "[softirq]",
		[PM_LEVEL_HARDIRQ] = "[hardirq]",
		[PM_LEVEL_NMI] = "[nmi]",
		[PM_ROOT_TRUNCATED] = "[truncated]",
	};

	return names[root - rec->tree.roots];
}

void pm_place_of(const struct pm_site *site, struct pm_place *place)
{
	char *size, *module;

	place->at[0] = '\0';
	place->module = "";
	if (site->ip)
		sprint_symbol(place->at, site->ip);
	/* A module may be leaving meanwhile. Its sites get their labels before its symbols go. */
	smp_rmb();
	if (READ_ONCE(site->label))
		strscpy(place->at, site->label, sizeof(place->at));
	/* That is "name+0x1/0x2 [module]", or else an address, which must not be shown. */
	if (str_has_prefix(place->at, "0x"))
		strscpy(place->at, "[unknown]", sizeof(place->at));
	module = strstr(place->at, " [");
	if (module) {
		*strchrnul(module, ']') = '\0';
		place->module = module + 2;
	}
	size = strpbrk(place->at, "/ ");
	if (size)
		*size = '\0';
}

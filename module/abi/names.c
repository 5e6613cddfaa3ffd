// SPDX-License-Identifier: GPL-2.0
/* Names for the parts of a path that are not functions. */
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/string.h>

#include "render.h"

/* NULL for the root of tasks' calls, which is not shown. */
const char *kp_root_name(const struct kp_profile *profile, const struct kp_node *root)
{
	static const char *const names[KP_ROOTS] = {
		[KP_LEVEL_SOFTIRQ] = "[softirq]",
		[KP_LEVEL_HARDIRQ] = "[hardirq]",
		[KP_LEVEL_NMI] = "[nmi]",
		[KP_ROOT_TRUNCATED] = "[truncated]",
	};

	return names[root - profile->tree.roots];
}

/* Writes "function" or "function [module]" for &kp_site.via, or nothing if that is 0. */
void kp_name_helper(const struct kp_site *site, char name[KSYM_SYMBOL_LEN])
{
	*name = '\0';
	if (!site->via)
		return;
	sprint_symbol_no_offset(name, site->via);
	/* As in kp_place_of(), the labels are set before a module's symbols go. */
	smp_rmb();
	if (READ_ONCE(site->via_label))
		strscpy(name, site->via_label, KSYM_SYMBOL_LEN);
	if (str_has_prefix(name, "0x"))
		strscpy(name, "[unknown]", KSYM_SYMBOL_LEN);
}

/* A number that is the same for the same bytes until the module unloads, and tells nothing else. */
u64 kp_opaque_number(const void *data, size_t size)
{
	static siphash_key_t key;
	static bool has_key;

	/* Snapshots are taken one at a time. */
	if (!has_key)
		get_random_bytes(&key, sizeof(key));
	has_key = true;
	/* Tools read numbers as doubles. */
	return (siphash(data, size, &key) >> 16) + 1;
}

void kp_place_of(const struct kp_site *site, struct kp_place *place)
{
	char *size, *module, *end;

	place->at[0] = '\0';
	place->module = "";
	place->size = 0;
	place->build = NULL;
	if (site->ip)
		sprint_symbol(place->at, site->ip);
	/* A module may be leaving meanwhile. Its sites get their labels before its symbols go. */
	smp_rmb();
	if (READ_ONCE(site->label))
		strscpy(place->at, site->label, sizeof(place->at));
	/*
	 * That is "name+0x1/0x2 [module]", with the build id after it in a label. Or else it is
	 * an address, which must not be shown.
	 */
	if (str_has_prefix(place->at, "0x"))
		strscpy(place->at, "[unknown]", sizeof(place->at));
	module = strstr(place->at, " [");
	if (module) {
		end = strchrnul(module, ']');
		if (*end && end[1])
			place->build = end + 2;
		*end = '\0';
		*module = '\0';
		place->module = module + 2;
	}
	size = strpbrk(place->at, "/ ");
	if (!size)
		return;
	*size = '\0';
	if (kstrtoul(size + 1, 16, &place->size))
		place->size = 0;
}

// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "file_tag.h"
#include "ftrace_ips.h"
#include "layouts.h"
#include "slab_size.h"

static bool open_clears_tag(void)
{
	static struct address_space mapping;
	static struct file file;

	file_ra_state_init(&file.f_ra, &mapping);
	return *kp_file_tag(&file) == KP_NO_TAG;
}

/* Only what would make the module misbehave is refused. The rest costs one feature. */
int kp_layouts_check(unsigned long known, struct kp_error *err)
{
	unsigned long ip;

	if (!open_clears_tag())
		return kp_fail(err, -EOPNOTSUPP,
			       "this kernel's struct file_ra_state is not as prof_metrics knows it");
	if (kp_ftrace_ip_of(known, &ip, err))
		pr_notice("no function can be hooked: %s\n", err->text);
	if (!kp_slab_size_init())
		pr_notice("track=slab leaves out padding: this kernel's struct kmem_cache is not SLUB's\n");
	return 0;
}

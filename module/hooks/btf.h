/* SPDX-License-Identifier: GPL-2.0 */
/* Proves from BTF that a function takes all its arguments in registers. */
#ifndef PM_HOOKS_BTF_H
#define PM_HOOKS_BTF_H

#include <linux/types.h>

struct module;
struct pm_btf;

/*
 * Indexes the BTF of @mod, or of vmlinux if @mod is NULL, in which case @base
 * is NULL too. For a module, @base is vmlinux's, and must outlive the result.
 * Returns NULL if there is no usable BTF, or ERR_PTR(-ENOMEM).
 */
struct pm_btf *pm_btf_open(struct module *mod, const struct pm_btf *base);
void pm_btf_close(struct pm_btf *btf);

/* False if @btf is NULL, or if there is any doubt. Takes constant time. */
bool pm_btf_register_args(const struct pm_btf *btf, const char *name);

#endif

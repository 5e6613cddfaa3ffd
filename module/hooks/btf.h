/* SPDX-License-Identifier: GPL-2.0 */
/* Proves from BTF that a function takes all its arguments in registers. */
#ifndef PM_HOOKS_BTF_H
#define PM_HOOKS_BTF_H

#include <linux/sizes.h>
#include <linux/types.h>

#define PM_BTF_MAX_SIZE SZ_64M

struct module;
struct pm_btf;

/*
 * Indexes the BTF of @mod, or of vmlinux if @mod is NULL, in which case @base
 * is NULL too. For a module, @base is vmlinux's, and must outlive the result.
 * Returns NULL if there is no usable BTF, or ERR_PTR(-ENOMEM).
 *
 * A module's BTF is there once the kernel's own notifier has seen it coming,
 * so a notifier that calls this must have a priority of 0 or less.
 */
struct pm_btf *pm_btf_open(struct module *mod, const struct pm_btf *base);

/* The same for BTF in memory, which may be malformed and is not kept. */
struct pm_btf *pm_btf_parse(const void *data, size_t size, const struct pm_btf *base);
void pm_btf_close(struct pm_btf *btf);

/* False if @btf is NULL, or if there is any doubt. Takes constant time. */
bool pm_btf_register_args(const struct pm_btf *btf, const char *name);

#endif

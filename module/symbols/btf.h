/* SPDX-License-Identifier: GPL-2.0 */
/* Proves from BTF that a function takes all its arguments in registers, and finds its result. */
#ifndef KP_SYMBOLS_BTF_H
#define KP_SYMBOLS_BTF_H

#include <linux/sizes.h>
#include <linux/types.h>

#include "profile/result.h"

#define KP_BTF_MAX_SIZE SZ_64M

struct module;
struct kp_btf;

/*
 * Indexes the BTF of @mod, or of vmlinux if @mod is NULL, in which case @base
 * is NULL too. For a module, @base is vmlinux's, and must outlive the result.
 * Returns NULL if there is no usable BTF, or ERR_PTR(-ENOMEM).
 *
 * A module's BTF is there once the kernel's own notifier has seen it coming,
 * so a notifier that calls this must have a priority of 0 or less.
 */
struct kp_btf *kp_btf_open(struct module *mod, const struct kp_btf *base);

/* The same for BTF in memory, which may be malformed and is not kept. */
struct kp_btf *kp_btf_parse(const void *data, size_t size, const struct kp_btf *base);
void kp_btf_close(struct kp_btf *btf);

/* False if @btf is NULL, or if there is any doubt. Takes constant time. */
bool kp_btf_register_args(const struct kp_btf *btf, const char *name);

/* For a compiler's clone, that of its original: see kp_result_is_guess(). */
enum kp_result kp_btf_result(const struct kp_btf *btf, const char *name);

#endif

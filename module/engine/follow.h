/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel does with deferred work, as backend/means.h sees it. Safe in any context. */
#ifndef KP_ENGINE_FOLLOW_H
#define KP_ENGINE_FOLLOW_H

#include "profile/means.h"

/* The running code has deferred @item. */
void kp_follow_defer(const struct kp_item *item);

/* The @timer of a delayed item has expired, and is about to defer @item for whoever armed it. */
void kp_follow_forward(const struct kp_item *timer, const struct kp_item *item);

/*
 * @item begins to run. With @again, it may do so once more without being deferred anew.
 * Returns whether any profile follows it.
 */
bool kp_follow_begin(const struct kp_item *item, bool again);

/* The running item of @means has ended. Harmless if nobody follows it. */
void kp_follow_end(enum kp_means means);

/* @item is going to run as a part of another. */
void kp_follow_forget(const struct kp_item *item);

/* So many items have run unseen, and some profile may have wanted them. */
void kp_follow_lose(u32 items);

#endif

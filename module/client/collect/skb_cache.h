/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A NAPI poll frees a socket buffer into a cache of its CPU's, where it may stay for ever. That
 * would look like a leak, so it counts as released there.
 */
#ifndef KP_CLIENT_COLLECT_SKB_CACHE_H
#define KP_CLIENT_COLLECT_SKB_CACHE_H

struct prof_resource;

/* These sleep. The first fails only for lack of memory: without kprobes, it does nothing. */
int kp_skb_cache_watch(struct prof_resource *objects);
void kp_skb_cache_unwatch(void);

#endif

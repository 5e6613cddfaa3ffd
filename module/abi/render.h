/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a snapshot into text. Failures are left in the buffer. */
#ifndef KP_ABI_RENDER_H
#define KP_ABI_RENDER_H

#include <linux/kallsyms.h>

#include "instance/status.h"
#include "lib/line.h"
#include "sums.h"

struct kp_root_names;

/**
 * struct kp_place - The name of a call site.
 * @at: "function+0xoffset", or empty if it has none.
 * @module: Its module, or empty.
 * @size: The function's size, or 0. It tells apart functions of one name.
 * @build: The module's build id if the code is gone, or else NULL.
 */
struct kp_place {
	char at[KSYM_SYMBOL_LEN];
	const char *module;
	unsigned long size;
	const char *build;
};

void kp_render_metrics(struct kp_metric_sink *sink, const struct kp_snapshot *snap,
		       const struct kp_status *status);
u64 kp_lost_calls(const struct kp_snapshot *snap, const struct kp_status *status);
u64 kp_hooked_functions(const struct kp_snapshot *snap);
void kp_render_tables(struct kp_buffer *buf, const struct kp_snapshot *snap);

void kp_dump_begin(struct kp_buffer *buf, const struct kp_profile *profile,
		   const struct kp_status *status);
void kp_dump_profile(struct kp_buffer *buf, const struct kp_snapshot *snap,
		     const struct kp_status *status);
void kp_dump_function(struct kp_buffer *buf, u32 id, const char *name, const char *module,
		      u32 instance);
void kp_dump_skipped(struct kp_buffer *buf, const char *name, const char *module,
		     const char *reason, bool always);
void kp_dump_values(struct kp_buffer *buf, const struct kp_snapshot *snap);
void kp_dump_waits(struct kp_buffer *buf, const struct kp_snapshot *snap, char name[KSYM_SYMBOL_LEN]);
void kp_dump_slow_call(struct kp_buffer *buf, const struct kp_snapshot *snap,
		       const struct kp_slow_call *call, u64 time_ns);
void kp_dump_traces(struct kp_buffer *buf, const struct kp_snapshot *snap, u64 time_ns);
bool kp_dump_deferred_root(struct kp_buffer *buf, const struct kp_profile *profile,
			   const struct kp_node *node, struct kp_root_names **state);
void kp_root_names_free(struct kp_root_names *names);
void kp_dump_end(struct kp_buffer *buf);

/* Roots come first, with 0 for the tasks' own; then the pool; then [truncated]'s children. */
static inline u32 kp_node_id(const struct kp_profile *profile, const struct kp_node *node)
{
	return node->func ? KP_ROOTS + kp_node_plain(node)->pooled.index : node - profile->tree.roots;
}

/* A dump has a root of its own above each node of deferred work. No other id is so high. */
static inline u32 kp_deferred_root_id(const struct kp_node *node)
{
	return BIT(31) + node->handoff->pooled.index;
}

const char *kp_root_name(const struct kp_profile *profile, const struct kp_node *root);
void kp_name_helper(const struct kp_site *site, char name[KSYM_SYMBOL_LEN]);
void kp_place_of(const struct kp_site *site, struct kp_place *place);
u64 kp_opaque_number(const void *data, size_t size);

#endif

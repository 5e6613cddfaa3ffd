/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a snapshot into text. Failures are left in the buffer. */
#ifndef PM_EXPORT_RENDER_H
#define PM_EXPORT_RENDER_H

#include <linux/kallsyms.h>

#include "record.h"
#include "snapshot.h"

/**
 * struct pm_status - What the recording's owner knows and the core does not.
 * @time_ns: The monotonic time of the snapshot.
 * @start_ns: That of the last reset.
 * @memory_bytes: Memory held, before the snapshot took any.
 * @missed: Calls that a back end dropped before the core saw them.
 * @load: The number that tells this load of the module from others.
 * @backend: The back end's name.
 * @clock: The clock's.
 */
struct pm_status {
	u64 time_ns;
	u64 start_ns;
	u64 memory_bytes;
	u64 missed;
	u64 load;
	const char *backend;
	const char *clock;
};

/**
 * struct pm_place - The name of a call site.
 * @at: "function+0xoffset", or empty if it has none.
 * @module: Its module, or empty.
 */
struct pm_place {
	char at[KSYM_SYMBOL_LEN];
	const char *module;
};

void pm_render_metrics(struct pm_metric_sink *sink, const struct pm_snapshot *snap,
		       const struct pm_status *status);
void pm_render_tables(struct pm_buffer *buf, const struct pm_snapshot *snap);

void pm_dump_begin(struct pm_buffer *buf, const struct pm_recording *rec,
		   const struct pm_status *status);
void pm_dump_profile(struct pm_buffer *buf, const struct pm_snapshot *snap,
		     const struct pm_status *status);
void pm_dump_function(struct pm_buffer *buf, u32 id, const char *name, const char *module,
		      u32 instance);
void pm_dump_skipped(struct pm_buffer *buf, const char *name, const char *module,
		     const char *reason);
void pm_dump_end(struct pm_buffer *buf);

const char *pm_root_name(const struct pm_recording *rec, const struct pm_node *root);
void pm_place_of(const struct pm_site *site, struct pm_place *place);

#endif

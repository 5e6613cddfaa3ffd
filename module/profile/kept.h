/* SPDX-License-Identifier: GPL-2.0 */
/* The traces that a profile has kept. Only recorder.c changes them. */
#ifndef KP_PROFILE_KEPT_H
#define KP_PROFILE_KEPT_H

#include "lib/lock.h"
#include "log.h"

#define KP_TRACES 128

/**
 * struct kp_weakest - The kept trace that would give way next. Read without the lock, so that
 * the common call, which is shorter and of the same kind, need not take it.
 * @func: Its function, or NULL while there is room.
 * @errno: Its errno.
 * @wall: Its wall time.
 */
struct kp_weakest {
	const struct kp_func *func;
	u32 errno;
	s64 wall;
};

/**
 * struct kp_recorder - The traces of one profile.
 * @chunks: Pool of the logs' chunks. The kept logs have at most half of its limit.
 * @lock: Guards the rest, and the kept logs' &kp_log.kin, pinned and evicted.
 * @count: Logs in @kept.
 * @kept_chunks: Their chunks.
 * @weakest: See &struct kp_weakest.
 * @kept: The logs, in no order. A new one joins them before the weakest is chosen.
 */
struct kp_recorder {
	struct kp_pool chunks;
	struct kp_lock lock;
	u32 count;
	u32 kept_chunks;
	struct kp_weakest weakest;
	struct kp_log *kept[KP_TRACES + 1];
};

#endif

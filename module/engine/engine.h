/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Starts and stops the hooks, which serve all profiles. The caller serialises all of
 * these; they sleep.
 */
#ifndef KP_ENGINE_ENGINE_H
#define KP_ENGINE_ENGINE_H

#include "backend.h"
#include "calibration_funcs.h"
#include "state.h"

int kp_engine_init(struct kp_core *core);
void kp_engine_exit(void);
int kp_engine_start(const struct kp_backend *backend, struct kp_error *err);
int kp_engine_hook(struct kp_target *targets, size_t count, struct kp_error *err);
void kp_engine_stop(void);
void kp_engine_choose_clock(bool allow_tsc);

/* The back end in use from kp_engine_start() to kp_engine_stop(), or NULL. */
const struct kp_backend *kp_engine_backend(void);

/* Calls of profile @index's functions that the table of ips has turned away, since the load. */
u64 kp_engine_turned_away(unsigned int index);

#endif

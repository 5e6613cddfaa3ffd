/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The build ids of the kernel and its modules, by which kprof finds their debug files. All of
 * these sleep. They take only a mutex of their own, so a snapshot may call them.
 */
#ifndef KP_SYMBOLS_BUILD_ID_H
#define KP_SYMBOLS_BUILD_ID_H

#include <linux/buildid.h>

/* Room for an id in hexadecimal digits, with its NUL. */
#define KP_BUILD_ID_SIZE (2 * BUILD_ID_SIZE_MAX + 1)

void kp_build_id_get(const char *module, char id[KP_BUILD_ID_SIZE]);
void kp_build_id_expire(const char *module);
void kp_build_ids_free(void);

#endif

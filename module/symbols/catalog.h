/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every function that ftrace could hook, by name. It takes megabytes, so it
 * exists only while something is hooked or rules are being written. All of it is
 * under &kp_control.lock, which also keeps its modules from going away.
 */
#ifndef KP_SYMBOLS_CATALOG_H
#define KP_SYMBOLS_CATALOG_H

#include "entries.h"

/* Returns an ERR_PTR() on failure. */
struct kp_catalog *kp_catalog_create(struct kp_error *err);
void kp_catalog_destroy(struct kp_catalog *catalog);
struct kp_catalog *kp_catalog_of_symbols(struct module *mod);
int kp_catalog_add_module(struct kp_catalog *catalog, struct module *mod);
int kp_catalog_complete(struct kp_catalog *catalog, struct kp_error *err);
/* Returns whether a function that was hooked has gone. */
bool kp_catalog_remove(struct kp_catalog *catalog, struct module *mod, bool init_only);

#endif

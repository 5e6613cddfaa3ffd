/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds loaded modules by name. Call all of these under the lock that the module notifier
 * takes, which keeps a module from being freed.
 */
#ifndef KP_SYMBOLS_LOADED_H
#define KP_SYMBOLS_LOADED_H

#include <linux/module.h>

struct module *kp_module_find(const char *name);
bool kp_module_is_built_in(const char *name);
bool kp_module_is_coming(const struct module *mod);

/* For the notifier: @mod has begun to load, or its init has ended one way or the other. */
int kp_module_note_coming(struct module *mod);
void kp_module_note_settled(struct module *mod);
void kp_modules_forget(void);

#endif

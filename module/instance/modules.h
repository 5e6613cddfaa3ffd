/* SPDX-License-Identifier: GPL-2.0 */
/* Follows other modules as they load and unload. */
#ifndef KP_INSTANCE_MODULES_H
#define KP_INSTANCE_MODULES_H

#include <linux/module.h>

int kp_modules_init(void);
void kp_modules_exit(void);

/* With the session's lock held, which keeps the module from being freed. */
struct module *kp_module_find(const char *name);
bool kp_module_is_coming(const struct module *mod);

#endif

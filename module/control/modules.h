/* SPDX-License-Identifier: GPL-2.0 */
/* Follows other modules as they load and unload. */
#ifndef PM_CONTROL_MODULES_H
#define PM_CONTROL_MODULES_H

#include <linux/module.h>

int pm_modules_init(void);
void pm_modules_exit(void);

/* With the session's lock held, which keeps the module from being freed. */
struct module *pm_module_find(const char *name);
bool pm_module_is_coming(const struct module *mod);

#endif

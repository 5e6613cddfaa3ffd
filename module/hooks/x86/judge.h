/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the fast back end suits this machine. See &struct pm_backend. */
#ifndef PM_HOOKS_X86_JUDGE_H
#define PM_HOOKS_X86_JUDGE_H

const char *pm_ftrace_unusable(void);
const char *pm_ftrace_unproven(void);

#endif

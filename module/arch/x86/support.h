/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the fast back end suits this machine. See &struct kp_backend. */
#ifndef KP_ARCH_X86_SUPPORT_H
#define KP_ARCH_X86_SUPPORT_H

const char *kp_ftrace_unusable(void);
const char *kp_ftrace_unproven(void);

#endif

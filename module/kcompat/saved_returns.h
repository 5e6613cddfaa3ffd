/* SPDX-License-Identifier: GPL-2.0 */
/* Where function_graph, fprobes and kretprobes keep the return addresses that they have replaced. */
#ifndef KP_KCOMPAT_SAVED_RETURNS_H
#define KP_KCOMPAT_SAVED_RETURNS_H

#include <linux/types.h>

struct task_struct;

typedef void kp_words_visitor(void *arg, unsigned long *words, size_t count);

/* Visits runs of words that include all those of @task. Only while all CPUs are frozen. */
void kp_visit_saved_returns(struct task_struct *task, kp_words_visitor *visit, void *arg);

#endif

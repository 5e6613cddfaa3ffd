/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps every name in the output unique, those derived from a metric's too. */
#ifndef KP_CLIENT_NAMES_H
#define KP_CLIENT_NAMES_H

#include <linux/hashtable.h>

#include "declare.h"

/**
 * struct kp_names - The names that are taken. Zeroed, it is empty.
 * @table: Holds them by hash. The caller serialises.
 */
struct kp_names {
	DECLARE_HASHTABLE(table, 8);
};

/* Takes all the names of a checked group, or none. */
int kp_names_claim(struct kp_names *names, const struct prof_group *group, struct kp_error *err);

/*
 * A tree counter is printed after its client has gone. So from now on the
 * names of @desc outlive their group, and go only to a metric of its kind.
 */
void kp_names_keep(struct kp_names *names, const struct prof_desc *desc);

void kp_names_release(struct kp_names *names, const struct prof_group *group);
void kp_names_destroy(struct kp_names *names);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Building a profile, for read.c and merge.c. */
#ifndef KPROF_BUILD_H
#define KPROF_BUILD_H

#include "lib/map.h"
#include "model/profile.h"

struct profile *profile_new(const char *source);

/* Each copies its argument to the end of the profile's vector. */
struct metric *profile_add_metric(struct profile *profile, const struct metric *metric);
struct function *profile_add_function(struct profile *profile, const struct function *function);
struct node *profile_add_node(struct profile *profile, const struct node *node);
struct counter *profile_add_counter(struct profile *profile, const struct counter *counter);
struct error *profile_add_error(struct profile *profile, const struct error *error);
struct split *profile_add_split(struct profile *profile, const struct split *split);
struct trace *profile_add_trace(struct profile *profile, const struct trace *trace);
/* Copies @event to the end of its trace, and works out its depth from its node. */
struct event *profile_add_event(struct profile *profile, const struct event *event);
/* Drops the traces for which @stays, by index, is false. */
void profile_keep_traces(struct profile *profile, const bool *stays);
/* Adds @part to the one in @parts with the same split and node, or else appends a copy. */
void profile_add_split_node(struct profile *profile, struct map *parts,
			    const struct split_node *part);
/* Adds @site to the one in @sites with the same site_slot(), or else appends a copy. */
void profile_add_site(struct profile *profile, struct map *sites, const struct site *site);

/* Links the tree, labels the functions and sorts the CPUs' shares. */
void profile_finish(struct profile *profile);

/* Adds @other to *@value. Each is a magnitude with a separate sign. */
void signed_add(u64 *value, bool *negative, u64 other, bool other_negative);

#endif

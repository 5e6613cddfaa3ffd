/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The call tree as other tools want it, where every figure lies on a path. A
 * resource's call site becomes a leaf, and what was counted outside any hooked
 * call hangs under the root "[outside]".
 */
#ifndef KPROF_PATHS_H
#define KPROF_PATHS_H

#include "model/value.h"

#define NO_PARENT UINT_MAX

/* @name is the label as name_as_text() gives it. @source may be NULL. */
struct frame {
	char *name;
	const char *module;
	const struct source *source;
};

struct path {
	u32 parent, frame;
};

/**
 * struct paths - all paths of one profile
 * @profile: which must outlive this
 * @frames: those that the paths use
 * @list: parents first. It starts with the nodes, and then "[outside]"
 * @of_site: the path of each of the profile's sites
 * @of_wait: likewise for its waits, or NULL
 */
struct paths {
	struct profile *profile;

	VEC(struct frame) frames;
	VEC(struct path) list;
	u32 *of_site;
	u32 *of_wait;
};

/* One value's share on each path, without the path's children. */
struct weight {
	const struct value *value;
	u64 *own;
};

struct weights {
	struct weight *at;
	size_t count, room;
};

/*
 * It rearranges the nodes of deferred work: see deferred_spell_out().
 *
 * Unless @waker_mark is NULL, the path of a sleep goes on with "--", the waker's path from the
 * inside out, and the waker's task. The mark is put before the labels of those frames.
 */
struct paths *paths_new(struct profile *profile, const char *waker_mark);
void paths_free(struct paths *paths);

/* The caller frees the weight's array. */
struct weight paths_weight(const struct paths *paths, const struct value *value);
/*
 * Divides by the calls of the slice's --per, if any, and rounds. What rounding takes from a time
 * or a size goes to the next path, so that the many paths with under 1 ns a call still add up.
 */
void weight_divide(const struct paths *paths, struct weight weight);
/* Returns @first, and then every other value whose shares can be added up; all divided. */
struct weights paths_weights(const struct paths *paths, const struct value *first);
void weights_free(struct weights *weights);
bool weights_have_figures(const struct weights *weights, u32 path);

#endif

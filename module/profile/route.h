/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the path of a timed call whose callers may be untimed, and so have no frames.
 *
 * The caller is the function that a burst has seen above this call site, or else the one whose
 * body holds the site. The path up to it is one that it has been seen on, and must lead back to
 * the innermost frame. The rules of stack.h apply.
 */
#ifndef KP_PROFILE_ROUTE_H
#define KP_PROFILE_ROUTE_H

#include "profile.h"

/**
 * struct kp_route - Where a call belongs.
 * @node: Its path, or NULL if no node is free.
 * @known: There is evidence of its caller. Otherwise it was taken to be the innermost frame.
 */
struct kp_route {
	struct kp_node *node;
	bool known;
};

/*
 * For a call of @func that returns to @site. @framed is the innermost frame's path, or a root.
 * Unless it is to be @careful, it does not check where a path through untimed callers leads.
 */
struct kp_route kp_route_guess(struct kp_profile *profile, struct kp_func *func, unsigned long site,
			       struct kp_node *framed, bool careful);

/* Notes that a call from @site had the path @node. */
void kp_route_learn(struct kp_profile *profile, struct kp_node *node, unsigned long site);

#endif

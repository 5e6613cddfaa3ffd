/* SPDX-License-Identifier: GPL-2.0 */
/* The account that --user names, for the command that kprof runs. */
#ifndef KPROF_USER_H
#define KPROF_USER_H

#include "lib/util.h"

struct user;

/* @name is a login name or a user id. An unknown one ends in usage_error(). */
struct user *user_find(const char *name);
void user_free(struct user *user);

/*
 * Gives this process the ids, groups, HOME, USER, LOGNAME and SHELL of @user, for
 * good. Returns 0, or EXIT_FAILURE after saying why.
 */
int user_become(const struct user *user);

#endif

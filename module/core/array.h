/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays that grow. One that is all zeroes is empty. */
#ifndef PM_CORE_ARRAY_H
#define PM_CORE_ARRAY_H

#include "memory.h"

#define PM_DECLARE_ARRAY(type, name)	\
	struct {			\
		typeof(type) *at;	\
		size_t count;		\
		size_t capacity;	\
	} name

/* Makes room for @more items. May sleep. */
#define pm_array_reserve(array, more) \
	pm_grow(&(array)->at, &(array)->capacity, (array)->count + (more), sizeof(*(array)->at))
#define pm_array_free(array) pm_free((array)->at, (array)->capacity * sizeof(*(array)->at))
#define pm_array_for_each(item, array) \
	for ((item) = (array)->at; (item) < (array)->at + (array)->count; (item)++)

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays that grow. One that is all zeroes is empty. */
#ifndef KP_LIB_ARRAY_H
#define KP_LIB_ARRAY_H

#include "memory.h"

#define KP_DECLARE_ARRAY(type, name)	\
	struct {			\
		typeof(type) *at;	\
		size_t count;		\
		size_t capacity;	\
	} name

/* Makes room for @more items. May sleep. */
#define kp_array_reserve(array, more) \
	kp_grow(&(array)->at, &(array)->capacity, (array)->count + (more), sizeof(*(array)->at))
#define kp_array_free(array) kp_free((array)->at, (array)->capacity * sizeof(*(array)->at))
#define kp_array_for_each(item, array) \
	for ((item) = (array)->at; (item) < (array)->at + (array)->count; (item)++)

#endif

// SPDX-License-Identifier: GPL-2.0
#include <linux/cache.h>

#include "state.h"

struct kp_engine kp_engine __read_mostly;

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_KUNIT_SAMPLE_H
#define PM_KUNIT_SAMPLE_H

#include "rig.h"

struct rig *rig_play_sample(struct kunit *test);

#endif

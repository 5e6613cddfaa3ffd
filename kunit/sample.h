/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_KUNIT_SAMPLE_H
#define KP_KUNIT_SAMPLE_H

#include "rig.h"

struct rig *rig_play_sample(struct kunit *test);

#endif

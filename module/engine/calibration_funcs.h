/* SPDX-License-Identifier: GPL-2.0 */
/* The module's only hookable functions, which only calibration calls. */
#ifndef KP_ENGINE_CALIBRATION_FUNCS_H
#define KP_ENGINE_CALIBRATION_FUNCS_H

enum kp_calibration_func {
	KP_CALIBRATION_PLAIN,
	KP_CALIBRATION_CALL,
	KP_CALIBRATION_SHARED,
	KP_CALIBRATION_TWIN,
	KP_CALIBRATION_STORE,
	KP_CALIBRATION_TAIL,
	KP_CALIBRATION_FUNCS
};

/* All are empty, but that "store" clears @word, and "tail" ends by calling "plain". */
void kp_calibration_plain(unsigned long *word);
void kp_calibration_call(unsigned long *word);
void kp_calibration_shared(unsigned long *word);
void kp_calibration_twin(unsigned long *word);
void kp_calibration_store(unsigned long *word);
void kp_calibration_tail(unsigned long *word);

/*
 * An empty function hides part of a hook's cost, as the CPU overlaps one call's hook with the
 * next and has every branch and cache line at hand. So the crowd stands for real code: a tree
 * of distinct functions that test, load and store between their calls, run under several paths.
 */
#define KP_CROWD_FUNCS	64
#define KP_CROWD_PASSES	4
#define KP_CROWD_CALLS	(KP_CROWD_PASSES * KP_CROWD_FUNCS)
#define KP_CROWD_DEPTH	(KP_CROWD_PASSES + 6)

struct kp_crowd_data {
	unsigned long words[8192];
	unsigned long result;
};

typedef unsigned long kp_crowd_func(struct kp_crowd_data *data, unsigned long key);

extern kp_crowd_func *const kp_crowd_funcs[KP_CROWD_FUNCS];

void kp_crowd_init(struct kp_crowd_data *data);

/* Makes KP_CROWD_CALLS calls. The @yardstick is a copy of the crowd that cannot be hooked. */
void kp_crowd_run(struct kp_crowd_data *data, bool yardstick);

/* Calls just one function, which calls no other. */
void kp_crowd_run_leaf(struct kp_crowd_data *data, bool yardstick, int calls);

#endif

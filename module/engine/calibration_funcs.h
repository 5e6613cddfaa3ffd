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
	KP_CALIBRATION_FUNCS
};

/* All are empty, but for the last, which clears @word. */
void kp_calibration_plain(unsigned long *word);
void kp_calibration_call(unsigned long *word);
void kp_calibration_shared(unsigned long *word);
void kp_calibration_twin(unsigned long *word);
void kp_calibration_store(unsigned long *word);

#endif

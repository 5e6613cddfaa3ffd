/* SPDX-License-Identifier: GPL-2.0 */
/* The module's only hookable functions, which only calibration calls. */
#ifndef PM_HOOKS_SPECIMEN_H
#define PM_HOOKS_SPECIMEN_H

enum pm_specimen {
	PM_SPECIMEN_PLAIN,
	PM_SPECIMEN_CALL,
	PM_SPECIMEN_SHARED,
	PM_SPECIMEN_STORE,
	PM_SPECIMENS
};

/* All are empty, but for the last, which clears @word. */
void pm_specimen_plain(unsigned long *word);
void pm_specimen_call(unsigned long *word);
void pm_specimen_shared(unsigned long *word);
void pm_specimen_store(unsigned long *word);

#endif

// SPDX-License-Identifier: GPL-2.0
/*
 * Takes the place of the module's files that need a real kernel under them: those that
 * register with tracepoints or ftrace, and calibration, which measures real time.
 */
#include "standins.h"

#include "arch/x86/epilogue.h"
#include "engine/calibrate.h"
#include "engine/traces.h"
#include "kcompat/tracepoints.h"

static const struct kp_probe *attached;
static size_t nr_attached;

int kp_probes_attach(struct kp_probe *probes, size_t count, struct kp_error *err)
{
	attached = probes;
	nr_attached = count;
	return 0;
}

void kp_probes_detach(struct kp_probe *probes, size_t count)
{
	nr_attached = 0;
}

void *machine_probe(const char *name)
{
	size_t i;

	for (i = 0; i < nr_attached; i++)
		if (!strcmp(attached[i].name, name))
			return attached[i].fn;
	return NULL;
}

/* The benchmark in tools/testing/bench/live/ links the real one. */
int __weak kp_calibrate(struct kp_calibration *calibration, const struct kp_backend *backend,
			struct kp_error *err)
{
	calibration->costs[0] = *machine.costs;
	calibration->costs[1] = *machine.costs;
	return 0;
}

void kp_traces_detach(void)
{
}

#if MACHINE_HAS_TRAMPOLINE
extern const char machine_bare_return[];
asm(".pushsection .text; machine_bare_return: ret; .popsection");

unsigned long kp_x86_epilogue(void)
{
	return (unsigned long)machine_bare_return;
}
#endif

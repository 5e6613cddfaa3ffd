// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "lib/error.h"
#include "tracepoints.h"

static void match_tracepoint(struct tracepoint *tp, void *data)
{
	struct kp_probe *probe = data;

	if (!strcmp(tp->name, probe->name))
		probe->tp = tp;
}

static int attach_probe(struct kp_probe *probe, struct kp_error *err)
{
	int ret;

	for_each_kernel_tracepoint(match_tracepoint, probe);
	if (!probe->tp) {
		if (probe->optional)
			return 0;
		return kp_fail(err, -EOPNOTSUPP, "this kernel has no tracepoint %s", probe->name);
	}

	ret = tracepoint_probe_register_prio(probe->tp, probe->fn, NULL,
					     TRACEPOINT_DEFAULT_PRIO + probe->first);
	if (ret) {
		probe->tp = NULL;
		return kp_fail(err, ret, "cannot attach to the tracepoint %s (error %d)",
			       probe->name, ret);
	}
	return 0;
}

int kp_probes_attach(struct kp_probe *probes, size_t count, struct kp_error *err)
{
	size_t i;
	int ret;

	for (i = 0; i < count; i++) {
		ret = attach_probe(&probes[i], err);
		if (ret) {
			kp_probes_detach(probes, i);
			return ret;
		}
	}
	return 0;
}

void kp_probes_detach(struct kp_probe *probes, size_t count)
{
	bool attached = false;

	while (count--) {
		struct kp_probe *probe = &probes[count];

		if (!probe->tp)
			continue;
		tracepoint_probe_unregister(probe->tp, probe->fn, NULL);
		probe->tp = NULL;
		attached = true;
	}
	if (attached)
		tracepoint_synchronize_unregister();
}

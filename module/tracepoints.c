// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "core/error.h"
#include "tracepoints.h"

static void match_tracepoint(struct tracepoint *tp, void *data)
{
	struct pm_probe *probe = data;

	if (!strcmp(tp->name, probe->name))
		probe->tp = tp;
}

static int attach_probe(struct pm_probe *probe, struct pm_error *err)
{
	int ret;

	for_each_kernel_tracepoint(match_tracepoint, probe);
	if (!probe->tp) {
		if (probe->optional)
			return 0;
		return pm_fail(err, -EOPNOTSUPP, "this kernel has no tracepoint %s", probe->name);
	}

	ret = tracepoint_probe_register(probe->tp, probe->fn, NULL);
	if (ret) {
		probe->tp = NULL;
		return pm_fail(err, ret, "cannot attach to the tracepoint %s (error %d)",
			       probe->name, ret);
	}
	return 0;
}

int pm_probes_attach(struct pm_probe *probes, size_t count, struct pm_error *err)
{
	size_t i;
	int ret;

	for (i = 0; i < count; i++) {
		ret = attach_probe(&probes[i], err);
		if (ret) {
			pm_probes_detach(probes, i);
			return ret;
		}
	}
	return 0;
}

void pm_probes_detach(struct pm_probe *probes, size_t count)
{
	bool attached = false;

	while (count--) {
		struct pm_probe *probe = &probes[count];

		if (!probe->tp)
			continue;
		tracepoint_probe_unregister(probe->tp, probe->fn, NULL);
		probe->tp = NULL;
		attached = true;
	}
	if (attached)
		tracepoint_synchronize_unregister();
}

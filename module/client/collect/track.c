// SPDX-License-Identifier: GPL-2.0
#include <linux/bitops.h>
#include <linux/mutex.h>
#include <linux/string.h>

#include "client/host.h"
#include "instance/timing.h"
#include "collector.h"
#include "returns.h"
#include "track.h"

#define SEPARATORS " ,\t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const struct kp_collector *const collectors[] = {
	&kp_collect_net, &kp_collect_locks, &kp_collect_slab, &kp_collect_pages,
	&kp_collect_wakeups, &kp_collect_vmalloc, &kp_collect_percpu,
};

#define for_each_collector(i, mask) for_each_set_bit(i, &(mask), ARRAY_SIZE(collectors))

/* Guards the next two. A mask has a bit for each index into collectors[]. */
static DEFINE_MUTEX(track_lock);
/* How many instances track each. */
static unsigned int users[ARRAY_SIZE(collectors)];
static unsigned long registered;

static void show_mask(unsigned long mask, char *buf, size_t size)
{
	size_t len = 0;
	unsigned int i;

	*buf = '\0';
	for_each_collector(i, mask)
		len += scnprintf(buf + len, size - len, "%s%s", len ? " " : "",
				 collectors[i]->group->name);
}

static int find_collector(const char *word, size_t len, struct kp_error *err)
{
	char known[64];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(collectors); i++)
		if (str_has_prefix(word, collectors[i]->group->name) == len)
			return i;
	show_mask(~0UL, known, sizeof(known));
	return kp_fail(err, -EINVAL, "no collector is called \"%*pE\"; there are: %s",
		       (int)min_t(size_t, len, 64), word, known);
}

static int parse_words(const char *words, unsigned long *mask, struct kp_error *err)
{
	words += str_has_prefix(words, BYTE_ORDER_MARK);
	for (;;) {
		size_t len;
		int index;

		words += strspn(words, SEPARATORS);
		len = strcspn(words, SEPARATORS);
		if (!len)
			return 0;
		index = find_collector(words, len, err);
		if (index < 0)
			return index;
		__set_bit(index, mask);
		words += len;
	}
}

static void free_memory(const struct kp_collector *collector)
{
	if (!collector->memory)
		return;
	kp_free(*collector->memory, collector->memory_size);
	*collector->memory = NULL;
}

static void stop_collector(const struct kp_collector *collector)
{
	if (collector->returns)
		kp_return_probe_detach(collector->returns);
	kp_probes_detach(collector->probes, collector->nr_probes);
	if (collector->stop)
		collector->stop();
	free_memory(collector);
}

static int start_collector(const struct kp_collector *collector, struct kp_error *err)
{
	const char *name = collector->group->name;
	int ret;

	if (collector->memory) {
		if (kp_memory_check(collector->memory_size, name, err))
			return -ENOMEM;
		*collector->memory = kp_alloc(collector->memory_size);
		if (!*collector->memory)
			return kp_fail(err, -ENOMEM, "no memory for the collector %s", name);
	}

	ret = collector->start ? collector->start() : 0;
	if (ret) {
		free_memory(collector);
		return kp_fail(err, ret, "the collector %s cannot %s (error %d)",
			       name, collector->start_does, ret);
	}

	ret = kp_probes_attach(collector->probes, collector->nr_probes, err);
	if (!ret && collector->returns)
		ret = kp_return_probe_attach(collector->returns, err);
	if (ret)
		stop_collector(collector);
	return ret;
}

static int tell(const struct kp_collector *collector, struct kp_instance *instance, bool on,
		struct kp_error *err)
{
	return collector->track ? collector->track(instance, on, err) : 0;
}

static void leave_collectors(struct kp_instance *instance, unsigned long mask)
{
	unsigned int i;

	for_each_collector(i, mask) {
		if (!--users[i])
			stop_collector(collectors[i]);
		tell(collectors[i], instance, false, NULL);
		kp_metrics_leave(collectors[i]->group, instance);
	}
}

static int join_collector(struct kp_instance *instance, unsigned int i, struct kp_error *err)
{
	struct prof_group *group = collectors[i]->group;
	int ret = test_bit(i, &registered) ? 0 : kp_metrics_register(group, err);

	if (ret)
		return ret;
	__set_bit(i, &registered);
	ret = kp_metrics_join(group, instance, err);
	if (ret)
		return ret;
	ret = tell(collectors[i], instance, true, err);
	if (!ret && !users[i])
		ret = start_collector(collectors[i], err);
	if (ret) {
		tell(collectors[i], instance, false, NULL);
		kp_metrics_leave(group, instance);
		return ret;
	}
	users[i]++;
	return 0;
}

/* Joins all of them or none. */
static int join_collectors(struct kp_instance *instance, unsigned long mask, struct kp_error *err)
{
	unsigned long fresh = mask & ~registered, joined = 0;
	unsigned int i;
	int ret;

	for_each_collector(i, mask) {
		ret = join_collector(instance, i, err);
		if (ret)
			goto undo;
		__set_bit(i, &joined);
	}
	for_each_collector(i, mask)
		kp_metrics_show(collectors[i]->group, instance, true);
	return 0;

undo:
	leave_collectors(instance, joined);
	for_each_collector(i, fresh)
		prof_do_unregister(collectors[i]->group);
	registered &= ~fresh;
	return ret;
}

/* Refuses a @timing that would charge the objects of the collectors in @mask to wrong paths. */
int kp_track_check_timing(unsigned long mask, enum kp_timing timing, struct kp_error *err)
{
	unsigned int i;
	char what[32];

	for_each_collector(i, mask) {
		snprintf(what, sizeof(what), "track=%s", collectors[i]->group->name);
		if (collectors[i]->needs_paths && kp_timing_conflict(timing, what, err))
			return -EINVAL;
	}
	return 0;
}

int kp_track_set(struct kp_instance *instance, const char *words, struct kp_error *err)
{
	unsigned long wanted = 0;
	int ret;

	lockdep_assert_held(&instance->settings_lock);
	ret = parse_words(words, &wanted, err) ?:
	      kp_track_check_timing(wanted, kp_instance_timing(instance), err);
	if (ret)
		return ret;

	mutex_lock(&track_lock);
	/* Leaving loses live objects, so it comes after all that can fail. */
	ret = join_collectors(instance, wanted & ~instance->collectors, err);
	if (!ret) {
		leave_collectors(instance, instance->collectors & ~wanted);
		instance->collectors = wanted;
	}
	mutex_unlock(&track_lock);
	return ret;
}

void kp_track_drop(struct kp_instance *instance)
{
	unsigned int i;

	mutex_lock(&instance->settings_lock);
	mutex_lock(&track_lock);
	leave_collectors(instance, instance->collectors);
	instance->collectors = 0;
	for (i = 0; i < ARRAY_SIZE(collectors); i++)
		kp_metrics_show(collectors[i]->group, instance, false);
	mutex_unlock(&track_lock);
	mutex_unlock(&instance->settings_lock);
}

void kp_track_show(const struct kp_instance *instance, char *buf, size_t size)
{
	show_mask(instance->collectors, buf, size);
}

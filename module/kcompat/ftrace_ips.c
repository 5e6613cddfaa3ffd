// SPDX-License-Identifier: GPL-2.0
/*
 * No exported function lists ftrace's sites, and tracefs may not be mounted. So
 * this gives a filter to an ftrace_ops that is never registered, and reads it
 * back. The filter's type is private to ftrace; its layout is tried on a known
 * function, with reads that cannot fault, before it is trusted.
 */
#include <linux/ftrace.h>
#include <linux/uaccess.h>

#include "lib/memory.h"
#include "ftrace_ips.h"

#define MAX_HASH_BITS	20
/* A site is at most this far into its function. */
#define MAX_OFFSET	16

/* The start of struct ftrace_hash, in kernel/trace/trace.h. */
struct filter {
	unsigned long size_bits;
	struct hlist_head *buckets;
	unsigned long count;
};

static const struct filter *filter_of(const struct ftrace_ops *ops)
{
	return (const struct filter *)rcu_dereference_raw(ops->func_hash->filter_hash);
}

/* Returns the one address in @ops, or 0 if its filter is not as expected. */
static unsigned long only_site(const struct ftrace_ops *ops)
{
	struct ftrace_func_entry entry;
	struct hlist_head bucket = {};
	struct filter filter;
	size_t i;

	if (copy_from_kernel_nofault(&filter, filter_of(ops), sizeof(filter)) ||
	    filter.size_bits > MAX_HASH_BITS || filter.count != 1)
		return 0;
	for (i = 0; i < BIT(filter.size_bits) && !bucket.first; i++)
		if (copy_from_kernel_nofault(&bucket, &filter.buckets[i], sizeof(bucket)))
			return 0;
	if (!bucket.first || copy_from_kernel_nofault(&entry, bucket.first, sizeof(entry)))
		return 0;
	return entry.hlist.next ? 0 : entry.ip;
}

static int refused(int code, struct kp_error *err)
{
	if (code == -ENOMEM)
		return kp_fail(err, code, "out of memory for the list of functions");
	if (code == -ENODEV)
		return kp_fail(err, code, "ftrace has shut itself down: see the kernel log");
	return kp_fail(err, code, "ftrace will not list its functions (error %d)", code);
}

int kp_ftrace_ip_of(unsigned long function, unsigned long *ip, struct kp_error *err)
{
	struct ftrace_ops *ops = kp_alloc(sizeof(*ops));
	int ret = ops ? ftrace_set_filter_ip(ops, function, 0, 1) : -ENOMEM;

	if (ret) {
		refused(ret, err);
	} else {
		*ip = only_site(ops);
		if (*ip - function > MAX_OFFSET)
			ret = kp_fail(err, -EOPNOTSUPP,
				      "this kernel's struct ftrace_hash has a layout that prof_metrics does not know");
	}
	if (ops)
		ftrace_free_filter(ops);
	kp_free(ops, sizeof(*ops));
	return ret;
}

/* Short of memory, ftrace stops adding and says nothing: @known should be among the last. */
static int copy_sites(const struct filter *filter, unsigned long known, struct kp_ftrace_ips *sites)
{
	struct ftrace_func_entry *entry;
	size_t i, copied = 0;

	sites->ips = kp_alloc(filter->count * sizeof(*sites->ips));
	if (!sites->ips)
		return -ENOMEM;
	sites->count = filter->count;
	for (i = 0; i < BIT(filter->size_bits); i++)
		hlist_for_each_entry(entry, &filter->buckets[i], hlist)
			if (copied < sites->count)
				sites->ips[copied++] = entry->ip;
	for (i = 0; i < copied; i++)
		if (sites->ips[i] == known)
			return 0;
	kp_ftrace_ips_free(sites);
	return -ENOMEM;
}

/* @known is a function of this module that has an ftrace ip. */
int kp_ftrace_ips_list(struct kp_ftrace_ips *sites, unsigned long known, struct kp_error *err)
{
	unsigned char all[] = "*";
	struct ftrace_ops *ops;
	unsigned long ip;
	int ret;

	ret = kp_ftrace_ip_of(known, &ip, err);
	if (ret)
		return ret;
	ops = kp_alloc(sizeof(*ops));
	if (!ops)
		return refused(-ENOMEM, err);
	ret = ftrace_set_filter(ops, all, 1, 1);
	/* "*" always matches, so ftrace has had no memory for the first match. */
	if (ret == -EINVAL)
		ret = -ENOMEM;
	ret = ret ?: copy_sites(filter_of(ops), ip, sites);
	ftrace_free_filter(ops);
	kp_free(ops, sizeof(*ops));
	return ret ? refused(ret, err) : 0;
}

void kp_ftrace_ips_free(struct kp_ftrace_ips *sites)
{
	kp_free(sites->ips, sites->count * sizeof(*sites->ips));
}

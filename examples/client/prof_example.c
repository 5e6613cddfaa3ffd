// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/prof_example is a mailbox: each write queues a message, and each read
 * takes the oldest. It shows how a driver uses prof_metrics.h.
 */
#include <linux/fs.h>
#include <linux/list.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <prof_metrics.h>

#define MAX_MESSAGE	16384
#define MAX_QUEUED	1000

enum refusal { TOO_LONG, QUEUE_FULL };

static const char *const refusal_names[] = {
	[TOO_LONG]	= "too_long",
	[QUEUE_FULL]	= "queue_full",
};

/* metrics: begin */
#define EXAMPLE_METRICS(M)						\
	M(COUNTER, messages, "messages", "Messages queued")		\
	M(ARRAY, refused, "messages", "Messages refused",		\
	  PROF_SLOTS("reason", refusal_names))				\
	M(HISTOGRAM, size, "bytes", "Size of a message",		\
	  PROF_TIERS({ 64, 1024 }, { 1024, 8192 }))			\
	M(INTEGRAL, queued, "messages", "Messages waiting")		\
	M(TIMER, delivery, "From write to read")			\
	M(LOCK, lock, "The queue's lock")				\
	M(SCOPE, copy, "Copying a message in")				\
	M(RESOURCE, mail, "bytes", "Messages not yet read")
PROF_STATIC_GROUP(metrics, "example", EXAMPLE_METRICS);
/* metrics: end */

struct message {
	struct list_head link;
	u64 written;
	size_t size;
	char text[];
};

static DEFINE_SPINLOCK(queue_lock);
static LIST_HEAD(queue);
static unsigned int queued;

static bool fill(struct message *message, const char __user *text)
{
	PROF_SCOPE_GUARD(&metrics.copy);

	return !copy_from_user(message->text, text, message->size);
}

static bool enqueue(struct message *message)
{
	bool room;

	prof_spin_lock(&metrics.lock, &queue_lock);
	room = queued < MAX_QUEUED;
	if (room) {
		list_add_tail(&message->link, &queue);
		prof_integral_set(&metrics.queued, ++queued);
		prof_acquire(&metrics.mail, (unsigned long)message, message->size);
	}
	spin_unlock(&queue_lock);
	return room;
}

static struct message *dequeue(void)
{
	struct message *message;

	prof_spin_lock(&metrics.lock, &queue_lock);
	message = list_first_entry_or_null(&queue, struct message, link);
	if (message) {
		list_del(&message->link);
		prof_integral_set(&metrics.queued, --queued);
		prof_release(&metrics.mail, (unsigned long)message);
	}
	spin_unlock(&queue_lock);
	return message;
}

static ssize_t example_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	struct message *message;

	if (size > MAX_MESSAGE) {
		prof_array_inc(&metrics.refused, TOO_LONG);
		return -EMSGSIZE;
	}
	message = kmalloc(struct_size(message, text, size), GFP_KERNEL);
	if (!message)
		return -ENOMEM;
	message->size = size;
	message->written = prof_clock();

	if (!fill(message, text)) {
		kfree(message);
		return -EFAULT;
	}
	if (!enqueue(message)) {
		prof_array_inc(&metrics.refused, QUEUE_FULL);
		kfree(message);
		return -ENOSPC;
	}
	prof_counter_inc(&metrics.messages);
	prof_histogram_add(&metrics.size, size);
	return size;
}

static ssize_t example_read(struct file *file, char __user *text, size_t size, loff_t *pos)
{
	struct message *message = dequeue();
	ssize_t ret;

	if (!message)
		return 0;
	prof_timer_stop(&metrics.delivery, message->written);
	size = min(size, message->size);
	ret = copy_to_user(text, message->text, size) ? -EFAULT : size;
	kfree(message);
	return ret;
}

static const struct file_operations example_operations = {
	.owner = THIS_MODULE,
	.read = example_read,
	.write = example_write,
};

static struct miscdevice example_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "prof_example",
	.fops = &example_operations,
};

static int __init example_init(void)
{
	int err = prof_register(&metrics);

	if (err)
		return err;
	err = misc_register(&example_device);
	if (err)
		prof_unregister(&metrics);
	return err;
}
module_init(example_init);

static void __exit example_exit(void)
{
	struct message *message;

	misc_deregister(&example_device);
	while ((message = dequeue()))
		kfree(message);
	prof_unregister(&metrics);
}
module_exit(example_exit);

MODULE_DESCRIPTION("A mailbox that shows how to use prof_metrics.h");
MODULE_LICENSE("GPL");

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_EXPORT_BUFFER_H
#define PM_EXPORT_BUFFER_H

#include <linux/atomic.h>
#include <linux/mutex.h>
#include <linux/types.h>

/* The most that one pm_buffer_printf() may produce. */
#define PM_BUFFER_PIECE_MAX 2048

/**
 * struct pm_quota - Bounds the memory of all open snapshots together.
 * @used: Bytes that buffers hold now.
 * @limit: The most that they may hold.
 */
struct pm_quota {
	atomic_long_t used;
	long limit;
};

/**
 * struct pm_buffer - The text of one snapshot, for one open file.
 * @lock: Serialises readers that share the file with each other and with
 *	pm_buffer_destroy(). The one writer is done before any of them starts.
 * @chunks: The text, in equal pieces so that it is never copied to grow.
 * @nr_chunks: Pieces in use.
 * @max_chunks: Room in @chunks.
 * @length: Bytes of text.
 * @lines: Records finished by pm_record_end().
 * @error: The first failure. Later writes do nothing, so callers check once.
 * @quota: Charged for each piece.
 * @scratch: Where pm_buffer_printf() formats.
 */
struct pm_buffer {
	struct mutex lock;
	char **chunks;
	size_t nr_chunks;
	size_t max_chunks;
	size_t length;
	u64 lines;
	int error;
	struct pm_quota *quota;
	char scratch[PM_BUFFER_PIECE_MAX];
};

struct pm_buffer *pm_buffer_create(struct pm_quota *quota);
void pm_buffer_destroy(struct pm_buffer *buf);
void pm_buffer_fail(struct pm_buffer *buf, int error);
void pm_buffer_write(struct pm_buffer *buf, const char *text, size_t len);
__printf(2, 3) void pm_buffer_printf(struct pm_buffer *buf, const char *fmt, ...);
void pm_buffer_escape(struct pm_buffer *buf, const char *text, bool keep_spaces);

struct iov_iter;
ssize_t pm_buffer_read(struct pm_buffer *buf, struct iov_iter *to, loff_t *pos);

#endif

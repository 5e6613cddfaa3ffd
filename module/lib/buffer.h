/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_LIB_BUFFER_H
#define KP_LIB_BUFFER_H

#include <linux/atomic.h>
#include <linux/mutex.h>
#include <linux/types.h>

/* The most that one kp_buffer_printf() may produce. */
#define KP_BUFFER_PIECE_MAX 2048

/**
 * struct kp_quota - Bounds the memory of all open snapshots together.
 * @used: Bytes that buffers hold now.
 * @limit: The most that they may hold.
 */
struct kp_quota {
	atomic_long_t used;
	long limit;
};

/**
 * struct kp_buffer - The text of one snapshot, for one open file.
 * @lock: Serialises readers that share the file with each other and with
 *	kp_buffer_destroy(). The one writer is done before any of them starts.
 * @chunks: The text, in equal pieces so that it is never copied to grow.
 * @nr_chunks: Pieces in use.
 * @max_chunks: Room in @chunks.
 * @length: Bytes of text.
 * @lines: Records finished by kp_line_end().
 * @error: The first failure. Later writes do nothing, so callers check once.
 * @quota: Charged for each piece.
 * @scratch: Where kp_buffer_printf() formats.
 */
struct kp_buffer {
	struct mutex lock;
	char **chunks;
	size_t nr_chunks;
	size_t max_chunks;
	size_t length;
	u64 lines;
	int error;
	struct kp_quota *quota;
	char scratch[KP_BUFFER_PIECE_MAX];
};

struct kp_buffer *kp_buffer_create(struct kp_quota *quota);
void kp_buffer_destroy(struct kp_buffer *buf);
void kp_buffer_fail(struct kp_buffer *buf, int error);
void kp_buffer_write(struct kp_buffer *buf, const char *text, size_t len);
__printf(2, 3) void kp_buffer_printf(struct kp_buffer *buf, const char *fmt, ...);
void kp_buffer_escape(struct kp_buffer *buf, const char *text, bool keep_spaces);
const char *kp_buffer_peek(const struct kp_buffer *buf, size_t offset, size_t *len);

struct iov_iter;
ssize_t kp_buffer_read(struct kp_buffer *buf, struct iov_iter *to, loff_t *pos);

#endif

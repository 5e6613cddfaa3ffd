// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/uio.h>

#include "buffer.h"
#include "memory.h"

#define CHUNK_BYTES SZ_16K

static bool charge(struct kp_quota *quota, long bytes)
{
	if (atomic_long_add_return(bytes, &quota->used) <= quota->limit)
		return true;
	atomic_long_sub(bytes, &quota->used);
	return false;
}

/* NULL if memory is short. */
struct kp_buffer *kp_buffer_create(struct kp_quota *quota)
{
	struct kp_buffer *buf = kp_alloc(sizeof(*buf));

	if (buf) {
		mutex_init(&buf->lock);
		buf->quota = quota;
	}
	return buf;
}

void kp_buffer_destroy(struct kp_buffer *buf)
{
	size_t i;

	if (!buf)
		return;
	mutex_lock(&buf->lock);
	for (i = 0; i < buf->nr_chunks; i++)
		kp_free(buf->chunks[i], CHUNK_BYTES);
	kp_free(buf->chunks, buf->max_chunks * sizeof(*buf->chunks));
	atomic_long_sub(buf->nr_chunks * CHUNK_BYTES, &buf->quota->used);
	mutex_unlock(&buf->lock);
	mutex_destroy(&buf->lock);
	kp_free(buf, sizeof(*buf));
}

void kp_buffer_fail(struct kp_buffer *buf, int error)
{
	buf->error = buf->error ?: error;
}

static int add_chunk(struct kp_buffer *buf)
{
	char *chunk;

	if (fatal_signal_pending(current))
		return -EINTR;
	if (kp_grow(&buf->chunks, &buf->max_chunks, buf->nr_chunks + 1, sizeof(chunk)))
		return -ENOMEM;
	if (!charge(buf->quota, CHUNK_BYTES))
		return -ENOBUFS;
	chunk = kp_alloc(CHUNK_BYTES);
	if (!chunk) {
		atomic_long_sub(CHUNK_BYTES, &buf->quota->used);
		return -ENOMEM;
	}
	buf->chunks[buf->nr_chunks++] = chunk;
	cond_resched();
	return 0;
}

void kp_buffer_write(struct kp_buffer *buf, const char *text, size_t len)
{
	while (len && !buf->error) {
		size_t at = buf->length % CHUNK_BYTES, piece = min(len, CHUNK_BYTES - at);

		if (!at) {
			buf->error = add_chunk(buf);
			if (buf->error)
				break;
		}
		memcpy(buf->chunks[buf->nr_chunks - 1] + at, text, piece);
		buf->length += piece;
		text += piece;
		len -= piece;
	}
}

void kp_buffer_printf(struct kp_buffer *buf, const char *fmt, ...)
{
	va_list args;
	size_t len;

	va_start(args, fmt);
	len = vsnprintf(buf->scratch, sizeof(buf->scratch), fmt, args);
	va_end(args);
	if (len >= sizeof(buf->scratch))
		kp_buffer_fail(buf, -EOVERFLOW);
	kp_buffer_write(buf, buf->scratch, len);
}

/* Writes a backslash, and every byte that is not visible ASCII, as \xHH. */
void kp_buffer_escape(struct kp_buffer *buf, const char *text, bool keep_spaces)
{
	const u8 lowest = keep_spaces ? ' ' : '!';
	const u8 *c = text;

	while (*c) {
		const u8 *plain = c;

		while (*c >= lowest && *c <= '~' && *c != '\\')
			c++;
		kp_buffer_write(buf, plain, c - plain);
		if (*c)
			kp_buffer_printf(buf, "\\x%02x", *c++);
	}
}

/* Returns the text at @offset, which must exist. *@len says how much of it lies in one piece. */
const char *kp_buffer_peek(const struct kp_buffer *buf, size_t offset, size_t *len)
{
	size_t at = offset % CHUNK_BYTES;

	*len = min_t(size_t, buf->length - offset, CHUNK_BYTES - at);
	return buf->chunks[offset / CHUNK_BYTES] + at;
}

ssize_t kp_buffer_read(struct kp_buffer *buf, struct iov_iter *to, loff_t *pos)
{
	ssize_t done = 0;

	if (*pos < 0)
		return -EINVAL;
	if (mutex_lock_killable(&buf->lock))
		return -EINTR;
	while (*pos < buf->length && iov_iter_count(to)) {
		size_t piece;
		const char *text = kp_buffer_peek(buf, *pos, &piece);
		size_t copied = copy_to_iter(text, piece, to);

		if (!copied) {
			done = done ?: -EFAULT;
			break;
		}
		*pos += copied;
		done += copied;
	}
	mutex_unlock(&buf->lock);
	return done;
}

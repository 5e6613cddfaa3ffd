// SPDX-License-Identifier: GPL-2.0
/*
 * The last lines of a dump: the "check" records and the end record, as
 * Documentation/dump-format.rst defines them. The checksum is Adler-32 because
 * the kernel has it in a header, while its CRCs depend on the configuration.
 */
#include <linux/sched.h>
#include <linux/zutil.h>

#include "render.h"

#define MARKS_PER_RECORD	256
#define MARK_MODULUS		251

/* Adds the mark of the line with this @index, after which the checksum was @sum. */
static void put_mark(struct kp_buffer *buf, u64 index, u32 sum)
{
	static const char hex[] = "0123456789abcdef";
	u8 mark = sum % MARK_MODULUS;
	char digits[] = { hex[mark >> 4], hex[mark & 15] };

	if (index % MARKS_PER_RECORD == 0) {
		if (index)
			kp_line_end(buf);
		kp_buffer_printf(buf, "check first=%llu marks=", index);
		cond_resched();
	}
	kp_buffer_write(buf, digits, sizeof(digits));
}

/* Reads all that @buf holds so far, so call it without the locks that a snapshot needs. */
void kp_dump_end(struct kp_buffer *buf)
{
	size_t length = buf->length, offset, piece;
	u32 sum = zlib_adler32(0, NULL, 0);
	u64 index = 0;

	for (offset = 0; offset < length && !buf->error; offset += piece) {
		const char *text = kp_buffer_peek(buf, offset, &piece);
		const char *newline = memchr(text, '\n', piece);

		if (newline)
			piece = newline + 1 - text;
		sum = zlib_adler32(sum, text, piece);
		if (newline)
			put_mark(buf, index++, sum);
	}
	kp_line_end(buf);
	kp_buffer_printf(buf, "end records=%llu adler32=%u\n", buf->lines, sum);
}

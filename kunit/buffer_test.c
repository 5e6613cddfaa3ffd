// SPDX-License-Identifier: GPL-2.0
#include <linux/sizes.h>
#include <linux/uio.h>

#include "lib/buffer.h"
#include "helpers.h"

/* Three chunks and a bit. */
#define LENGTH (3 * SZ_16K + 100)

static ssize_t read_at(struct kp_buffer *buf, char *to, size_t size, loff_t *pos)
{
	struct kvec vec = { to, size };
	struct iov_iter iter;

	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, size);
	return kp_buffer_read(buf, &iter, pos);
}

/* Writes random bytes in pieces of random sizes, and returns them. */
static char *fill(struct kunit *test, struct kp_buffer *buf, size_t length)
{
	char *bytes = kp_test_alloc(test, length + 1);
	struct rnd_state random;
	size_t at, piece;

	prandom_seed_state(&random, length);
	prandom_bytes_state(&random, bytes, length);
	for (at = 0; at < length; at += piece) {
		piece = kp_test_below(&random, 2 << kp_test_below(&random, 15));
		piece = min(piece, length - at);
		kp_buffer_write(buf, bytes + at, piece);
	}
	return bytes;
}

static void buffer_read__gives_the_same_text_at_any_size(struct kunit *test)
{
	static const size_t sizes[] = { 1, 7, 4096, SZ_16K - 1, SZ_16K, SZ_16K + 1, LENGTH, SZ_64K };
	char *copy = kp_test_alloc(test, LENGTH + SZ_64K);
	struct kp_buffer *buf = kp_test_buffer(test);
	char *bytes = fill(test, buf, LENGTH);
	size_t i, at;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		loff_t pos = 0;

		memset(copy, 0, LENGTH);
		for (at = 0; at < LENGTH; at += sizes[i])
			KUNIT_ASSERT_EQ(test, read_at(buf, copy + at, sizes[i], &pos),
					min(sizes[i], LENGTH - at));
		KUNIT_EXPECT_EQ(test, read_at(buf, copy, sizes[i], &pos), 0);
		KUNIT_EXPECT_EQ(test, memcmp(copy, bytes, LENGTH), 0);
	}
}

static void buffer_read__seeks(struct kunit *test)
{
	struct kp_buffer *buf = kp_test_buffer(test);
	char copy[8], *bytes = fill(test, buf, SZ_32K);
	loff_t pos = SZ_16K - 3;

	KUNIT_EXPECT_EQ(test, read_at(buf, copy, 0, &pos), 0);
	KUNIT_EXPECT_EQ(test, read_at(buf, copy, 8, &pos), 8);
	KUNIT_EXPECT_MEMEQ(test, copy, bytes + SZ_16K - 3, 8);
	pos = SZ_32K;
	KUNIT_EXPECT_EQ(test, read_at(buf, copy, 8, &pos), 0);
	pos = LLONG_MAX;
	KUNIT_EXPECT_EQ(test, read_at(buf, copy, 8, &pos), 0);
	pos = -1;
	KUNIT_EXPECT_EQ(test, read_at(buf, copy, 8, &pos), -EINVAL);
}

struct shared_file {
	struct kp_buffer *buf;
	loff_t pos;
	atomic_long_t sum;
};

static void read_to_the_end(void *arg, int thread)
{
	struct shared_file *file = arg;
	ssize_t count;
	u8 piece[61];

	while ((count = read_at(file->buf, piece, sizeof(piece), &file->pos)) > 0) {
		while (count--)
			atomic_long_add(piece[count], &file->sum);
		schedule();
	}
}

static void buffer_read__gives_threads_each_byte_once(struct kunit *test)
{
	struct shared_file file = { kp_test_buffer(test) };
	u8 *bytes = fill(test, file.buf, LENGTH);
	long i, sum = 0;

	kp_test_threads(test, 4, read_to_the_end, &file);
	for (i = 0; i < LENGTH; i++)
		sum += bytes[i];
	KUNIT_EXPECT_EQ(test, atomic_long_read(&file.sum), sum);
}

static void buffer_write__shares_a_quota(struct kunit *test)
{
	struct kp_buffer *first = kp_test_buffer(test), *second = kp_buffer_create(first->quota);

	KUNIT_ASSERT_NOT_NULL(test, second);
	first->quota->limit = 3 * SZ_16K;
	fill(test, first, SZ_16K);
	fill(test, second, SZ_32K);
	KUNIT_EXPECT_EQ(test, second->error, 0);
	kp_buffer_printf(second, "x");
	KUNIT_EXPECT_EQ(test, second->error, -ENOBUFS);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&first->quota->used), 3 * SZ_16K);
	kp_buffer_destroy(second);
	fill(test, first, SZ_32K);
	KUNIT_EXPECT_EQ(test, first->error, 0);
}

static void buffer_printf__fails_rather_than_cut(struct kunit *test)
{
	struct kp_buffer *buf = kp_test_buffer(test);

	kp_buffer_printf(buf, "%*d", KP_BUFFER_PIECE_MAX - 1, 1);
	KUNIT_EXPECT_EQ(test, buf->error, 0);
	kp_buffer_printf(buf, "%*d", KP_BUFFER_PIECE_MAX, 1);
	kp_buffer_fail(buf, -ENOMEM);
	kp_buffer_write(buf, "x", 1);
	KUNIT_EXPECT_EQ(test, buf->error, -EOVERFLOW);
	KUNIT_EXPECT_EQ(test, buf->length, KP_BUFFER_PIECE_MAX - 1);
}

static void buffer_escape__hides_all_but_visible_ascii(struct kunit *test)
{
	struct kp_buffer *buf = kp_test_buffer(test);

	kp_buffer_escape(buf, "\x01\x1f !%s;\"<\\x41~\x7f\x80\xff\n", false);
	kp_buffer_escape(buf, "", false);
	kp_buffer_escape(buf, "a b\t", true);
	KUNIT_EXPECT_STREQ(test, kp_test_text(test, buf),
			   "\\x01\\x1f\\x20!%s;\"<\\x5cx41~\\x7f\\x80\\xff\\x0aa b\\x09");
}

static struct kunit_case buffer_cases[] = {
	KUNIT_CASE(buffer_read__gives_the_same_text_at_any_size),
	KUNIT_CASE(buffer_read__seeks),
	KUNIT_CASE(buffer_read__gives_threads_each_byte_once),
	KUNIT_CASE(buffer_write__shares_a_quota),
	KUNIT_CASE(buffer_printf__fails_rather_than_cut),
	KUNIT_CASE(buffer_escape__hides_all_but_visible_ascii),
	{}
};

static struct kunit_suite buffer_suite = {
	.name = "kp_buffer",
	.init = kp_test_watch_memory,
	.test_cases = buffer_cases,
};
kunit_test_suite(buffer_suite);

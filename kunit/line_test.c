// SPDX-License-Identifier: GPL-2.0
#include "lib/line.h"
#include "helpers.h"

static void record__writes_the_extremes_and_omits_the_empty(struct kunit *test)
{
	struct kp_buffer *buf = kp_test_buffer(test);

	kp_line_begin(buf, "type");
	kp_line_u64(buf, "a", 0);
	kp_line_u64(buf, "b", 10);
	kp_line_u64(buf, "c", U64_MAX);
	kp_line_s64(buf, "d", 0);
	kp_line_s64(buf, "e", S64_MIN);
	kp_line_text(buf, "f", NULL);
	kp_line_text(buf, "g", "");
	kp_line_text(buf, "h", "x y=1\n");
	kp_line_end(buf);
	KUNIT_EXPECT_STREQ(test, kp_test_text(test, buf),
			   "type b=10 c=18446744073709551615 e=-9223372036854775808 h=x\\x20y=1\\x0a\n");
	KUNIT_EXPECT_EQ(test, buf->lines, 1);
}

static struct kp_buffer *print_examples(struct kunit *test, bool dump)
{
	struct kp_metric_sink sink = { kp_test_buffer(test), dump };

	kp_sink_title(&sink, "A\ntitle");
	kp_sink_metric(&sink, &(struct kp_metric_row){
		.name = "sent", .label = "type", .slot = "a b", .kind = "counter", .unit = "bytes",
		.group = "net", .help = "Bytes sent\n", .value = U64_MAX,
	});
	kp_sink_cpu(&sink, 0, 5);
	kp_sink_cpu(&sink, 1, 0);
	kp_sink_metric(&sink, &(struct kp_metric_row){
		.name = "a_name_that_is_longer_than_both_of_the_columns", .kind = "gauge", .value = -2,
	});
	kp_sink_metric(&sink, &(struct kp_metric_row){
		.name = "size", .kind = "histogram", .help = "Sizes", .value = 7, .sum = 900,
	});
	kp_sink_bin(&sink, "size", 0, 9, 3, 0);
	kp_sink_bin(&sink, "size", 10, 19, 0, 0);
	kp_sink_bin(&sink, "size", 20, U64_MAX, 4, 880);
	return sink.buf;
}

static void sink_metric__writes_the_table(struct kunit *test)
{
	KUNIT_EXPECT_STREQ(test, kp_test_squeezed_text(test, print_examples(test, false)),
			   "\n# A\\x0atitle\n"
			   "sent.a\\x20b 18446744073709551615 Bytes sent\\x0a\n"
			   "a_name_that_is_longer_than_both_of_the_columns -2 a_name_that_is_longer_than_both_of_the_columns\n"
			   "size 7 Sizes\n"
			   "size.sum 900 Sum of the samples\n"
			   "size.0-9 3 Samples in this range\n"
			   "size.20+ 4 Samples in this range, which add up to 880\n");
}

static void sink_metric__writes_the_dump(struct kunit *test)
{
	KUNIT_EXPECT_STREQ(test, kp_test_text(test, print_examples(test, true)),
			   "metric id=1 name=sent label=type slot=a\\x20b kind=counter unit=bytes group=net value=18446744073709551615 help=Bytes\\x20sent\\x0a\n"
			   "cpu metric=1 cpu=0 value=5\n"
			   "metric id=2 name=a_name_that_is_longer_than_both_of_the_columns kind=gauge value=-2\n"
			   "metric id=3 name=size kind=histogram value=7 sum=900 help=Sizes\n"
			   "bucket metric=3 hi=9 count=3\n"
			   "bucket metric=3 lo=10 hi=19\n"
			   "bucket metric=3 lo=20 hi=18446744073709551615 count=4 sum=880\n");
}

static struct kunit_case line_cases[] = {
	KUNIT_CASE(record__writes_the_extremes_and_omits_the_empty),
	KUNIT_CASE(sink_metric__writes_the_table),
	KUNIT_CASE(sink_metric__writes_the_dump),
	{}
};

static struct kunit_suite line_suite = {
	.name = "kp_line",
	.init = kp_test_watch_memory,
	.test_cases = line_cases,
};
kunit_test_suite(line_suite);

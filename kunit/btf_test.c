// SPDX-License-Identifier: GPL-2.0
/* BTF that no compiler would write. The guest tests cover what compilers do write. */
#include <kunit/test.h>
#include <linux/prandom.h>
#include <linux/slab.h>
#include <uapi/linux/btf.h>

#include "lib/memory.h"
#include "symbols/btf.h"

#define WORDS	1024
#define LONG_ID	1

/* BTF in the making. A split one goes on counting from its base. */
struct blob {
	struct btf_header header;
	u32 types[WORDS];
	char strings[512];
	u32 first_string;
	u32 last_id;
};

static void put(struct blob *blob, u32 word)
{
	blob->types[blob->header.type_len / sizeof(word)] = word;
	blob->header.type_len += sizeof(word);
}

static u32 add_type(struct blob *blob, const char *name, u32 kind, u32 vlen, u32 size_or_type)
{
	put(blob, name ? blob->first_string + blob->header.str_len : 0);
	if (name)
		blob->header.str_len += strscpy(blob->strings + blob->header.str_len, name, 32) + 1;
	put(blob, kind << 24 | vlen);
	put(blob, size_or_type);
	return ++blob->last_id;
}

/* A function that takes @count arguments of one type. */
static void add_function(struct blob *blob, const char *name, u32 count, u32 type)
{
	u32 proto = add_type(blob, NULL, BTF_KIND_FUNC_PROTO, count, 0);

	while (count--) {
		put(blob, 0);
		put(blob, type);
	}
	add_type(blob, name, BTF_KIND_FUNC, BTF_FUNC_STATIC, proto);
}

static struct blob *make_blob(struct kunit *test, const struct blob *base)
{
	struct blob *blob = kunit_kzalloc(test, sizeof(*blob), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, blob);
	blob->header.magic = BTF_MAGIC;
	blob->header.version = BTF_VERSION;
	blob->header.hdr_len = sizeof(blob->header);
	if (base) {
		blob->first_string = base->header.str_len;
		blob->last_id = base->last_id;
		return blob;
	}
	blob->header.str_len = 1;
	add_type(blob, "long", BTF_KIND_INT, 0, 8);
	put(blob, 64);
	add_function(blob, "six", 6, LONG_ID);
	add_function(blob, "seven", 7, LONG_ID);
	return blob;
}

/* Leaves no room after the data, so that KASAN sees a read beyond it. */
static u8 *flatten(struct blob *blob, size_t *size)
{
	size_t strings = sizeof(blob->header) + blob->header.type_len;
	u8 *data;

	blob->header.str_off = blob->header.type_len;
	*size = strings + blob->header.str_len;
	data = kmalloc(*size, GFP_KERNEL | __GFP_NOFAIL);
	memcpy(data, blob, strings);
	memcpy(data + strings, blob->strings, blob->header.str_len);
	return data;
}

static struct kp_btf *parse(struct blob *blob, const struct kp_btf *base)
{
	size_t size;
	u8 *data = flatten(blob, &size);
	struct kp_btf *btf = kp_btf_parse(data, size, base);

	kfree(data);
	return btf;
}

static void kp_btf_register_args__doubt(struct kunit *test)
{
	struct blob *blob = make_blob(test, NULL);
	struct kp_btf *btf;
	u32 id = LONG_ID;
	int i;

	add_function(blob, "twice", 1, LONG_ID);
	add_function(blob, "twice", 1, LONG_ID);
	add_function(blob, "variadic", 1, 0);
	add_function(blob, "dangling", 1, 9999);
	add_function(blob, "loop", 1, add_type(blob, NULL, BTF_KIND_CONST, 0, blob->last_id + 1));
	add_function(blob, "float", 1, add_type(blob, NULL, BTF_KIND_FLOAT, 0, 8));
	add_function(blob, "opaque", 1, add_type(blob, NULL, BTF_KIND_FWD, 0, 0));
	add_function(blob, "kfunc", 5, LONG_ID);
	add_function(blob, "kfunc_impl", 7, LONG_ID);
	for (i = 0; i < 40; i++)
		id = add_type(blob, NULL, BTF_KIND_TYPEDEF, 0, id);
	add_function(blob, "nested", 1, id);

	btf = parse(blob, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, btf);
	KUNIT_EXPECT_TRUE(test, kp_btf_register_args(btf, "six"));
	KUNIT_EXPECT_TRUE(test, kp_btf_register_args(btf, "nested"));
	KUNIT_EXPECT_FALSE(test, kp_btf_register_args(btf, "seven"));
	KUNIT_EXPECT_FALSE(test, kp_btf_register_args(btf, "si"));
	KUNIT_EXPECT_FALSE(test, kp_btf_register_args(btf, "twice"));
	KUNIT_EXPECT_FALSE(test, kp_btf_register_args(btf, "variadic"));
	KUNIT_EXPECT_FALSE(test, kp_btf_register_args(btf, "dangling"));
	KUNIT_EXPECT_FALSE(test, kp_btf_register_args(btf, "loop"));
	KUNIT_EXPECT_FALSE(test, kp_btf_register_args(btf, "float"));
	KUNIT_EXPECT_FALSE(test, kp_btf_register_args(btf, "opaque"));
	KUNIT_EXPECT_FALSE(test, kp_btf_register_args(btf, "kfunc"));
	KUNIT_EXPECT_FALSE(test, kp_btf_register_args(NULL, "six"));
	kp_btf_close(btf);
}

static void kp_btf_parse__split(struct kunit *test)
{
	struct blob *kernel = make_blob(test, NULL), *module = make_blob(test, kernel);
	struct kp_btf *base = parse(kernel, NULL), *btf;

	add_function(module, "seven", 2, LONG_ID);
	btf = parse(module, base);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, btf);
	KUNIT_EXPECT_TRUE(test, kp_btf_register_args(btf, "seven"));
	KUNIT_EXPECT_FALSE(test, kp_btf_register_args(btf, "six"));
	kp_btf_close(btf);

	/* As if it had been built against another kernel. */
	add_type(module, "stray", BTF_KIND_FUNC, BTF_FUNC_STATIC, LONG_ID);
	KUNIT_EXPECT_NULL(test, parse(module, base));
	kp_btf_close(base);
}

static void kp_btf_parse__unknown_kind(struct kunit *test)
{
	struct blob *blob = make_blob(test, NULL);

	add_type(blob, NULL, 31, 0, 0);
	KUNIT_EXPECT_NULL(test, parse(blob, NULL));
}

static void kp_btf_parse__damaged(struct kunit *test)
{
	struct blob *blob = make_blob(test, NULL);
	size_t held = kp_memory_bytes(), size;
	int round, accepted = 0;
	struct rnd_state random;

	add_type(blob, NULL, BTF_KIND_STRUCT, 1, 8);
	put(blob, 0);
	put(blob, LONG_ID);
	put(blob, 0);
	add_function(blob, "by_value", 1, blob->last_id);

	prandom_seed_state(&random, 1);
	for (round = 0; round < 5000; round++) {
		u8 *data = flatten(blob, &size);
		struct kp_btf *btf;

		do {
			data[prandom_u32_state(&random) % size] = prandom_u32_state(&random) % 20;
		} while (prandom_u32_state(&random) % 2);
		btf = kp_btf_parse(data, round % 8 ? size : round % size, NULL);
		kfree(data);
		KUNIT_ASSERT_FALSE(test, IS_ERR(btf));
		accepted += kp_btf_register_args(btf, "by_value");
		kp_btf_close(btf);
	}
	KUNIT_EXPECT_GT(test, accepted, 0);
	KUNIT_EXPECT_LT(test, accepted, 2500);
	KUNIT_EXPECT_EQ(test, kp_memory_bytes(), held);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(kp_btf_register_args__doubt),
	KUNIT_CASE(kp_btf_parse__split),
	KUNIT_CASE(kp_btf_parse__unknown_kind),
	KUNIT_CASE(kp_btf_parse__damaged),
	{}
};

static struct kunit_suite suite = { .name = "btf", .test_cases = cases };
kunit_test_suite(suite);

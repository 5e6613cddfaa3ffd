// SPDX-License-Identifier: GPL-2.0
#include <archive.h>
#include <errno.h>
#include <zlib.h>

#include "lib/unpack.h"

#define BLOCK_BYTES (128 << 10)

/* @status is libarchive's result for the latest header. @error is the first failure. */
struct unpack {
	gzFile file;
	struct archive *archive;
	int status;
	char *error;
	char block[BLOCK_BYTES];
};

/*
 * libarchive does not verify the CRC of gzip data, and a dump from an older
 * module has no checksum of its own. So its input comes through gzread(), which
 * does verify it, and passes any other data on unchanged.
 */
static la_ssize_t read_block(struct archive *archive, void *context, const void **block)
{
	struct unpack *unpack = context;
	int got = gzread(unpack->file, unpack->block, BLOCK_BYTES), error;

	*block = unpack->block;
	if (got > 0)
		return got;
	gzerror(unpack->file, &error);
	if (error == Z_OK)
		return 0;
	if (!unpack->error && error == Z_ERRNO)
		unpack->error = xasprintf("cannot read: %s", strerror(errno));
	else if (!unpack->error)
		unpack->error = xasprintf("the gzip data is %s",
					  error == Z_BUF_ERROR ? "cut short" : "corrupt");
	return -1;
}

static void next_member(struct unpack *unpack)
{
	struct archive_entry *entry;

	unpack->status = archive_read_next_header(unpack->archive, &entry);
}

struct unpack *unpack_open(int fd)
{
	struct unpack *unpack = xzalloc(sizeof(*unpack));

	unpack->file = gzdopen(fd, "rb");
	unpack->archive = archive_read_new();
	if (!unpack->file || !unpack->archive)
		exit(fail("out of memory"));
	gzbuffer(unpack->file, BLOCK_BYTES / 2);
	archive_read_support_filter_all(unpack->archive);
	archive_read_support_format_zip_streamable(unpack->archive);
	archive_read_support_format_raw(unpack->archive);
	archive_read_support_format_empty(unpack->archive);
	unpack->status = archive_read_open(unpack->archive, unpack, NULL, read_block, NULL);
	if (unpack->status >= ARCHIVE_WARN)
		next_member(unpack);
	return unpack;
}

void unpack_close(struct unpack *unpack)
{
	archive_read_free(unpack->archive);
	gzclose(unpack->file);
	free(unpack->error);
	free(unpack);
}

ssize_t unpack_read(struct unpack *unpack, char *buffer, size_t size)
{
	while (unpack->status == ARCHIVE_OK || unpack->status == ARCHIVE_WARN) {
		la_ssize_t got = archive_read_data(unpack->archive, buffer, size);

		if (got > 0)
			return got;
		if (got < 0)
			unpack->status = ARCHIVE_FATAL;
		else
			next_member(unpack);
	}
	if (!unpack->error && unpack->status != ARCHIVE_EOF)
		unpack->error = xasprintf("the compressed data is corrupt or cut short (%s)",
					  archive_error_string(unpack->archive) ?: "no cause given");
	return unpack->error ? -1 : 0;
}

const char *unpack_error(const struct unpack *unpack)
{
	return unpack->error;
}

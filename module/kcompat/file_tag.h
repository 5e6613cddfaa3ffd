/* SPDX-License-Identifier: GPL-2.0 */
/*
 * sysfs tells an attribute neither of an open() nor of a close(), and lets it keep nothing
 * in the file. A file's address will not do as its name, as the next file may get it. So an
 * open file is known by a tag in its read-ahead state, which sysfs does not use.
 */
#ifndef KP_KCOMPAT_FILE_TAG_H
#define KP_KCOMPAT_FILE_TAG_H

#include <linux/fs.h>

/* What open() leaves there. */
#define KP_NO_TAG (-1)

static inline loff_t *kp_file_tag(struct file *file)
{
	return &file->f_ra.prev_pos;
}

#endif

// SPDX-License-Identifier: GPL-2.0
/*
 * &module.build_id exists only with CONFIG_STACKTRACE_BUILD_ID, and the kernel's own id is not
 * exported. So the ids come from the ELF notes in sysfs. A module has those from before its
 * init function runs until after the notifiers have been told that it is going.
 */
#include <linux/elf.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/lockdep.h>
#include <linux/module.h>

#include "kcompat/sysfs_file.h"
#include "lib/array.h"
#include "build_id.h"

#define NOTES_BYTES		4096
#define NOTE_TYPE_BUILD_ID	3
#define NOTE_OWNER		"GNU"

/**
 * struct known_build - The id that was last read under one name.
 * @module: The module's name; empty for the kernel itself.
 * @id: Its id. It outlasts the module, whose figures stay in the profiles.
 * @expired: Another module of that name has begun to load since.
 */
struct known_build {
	char module[MODULE_NAME_LEN];
	char id[KP_BUILD_ID_SIZE];
	bool expired;
};

static DEFINE_MUTEX(known_lock);
static KP_DECLARE_ARRAY(struct known_build, known);

static bool parse_notes(const void *notes, size_t size, char *id)
{
	const struct elf_note *note;
	size_t start, name, value, end;

	for (start = 0; start + sizeof(*note) <= size; start = end) {
		note = notes + start;
		name = start + sizeof(*note);
		value = name + ALIGN((size_t)note->n_namesz, 4);
		end = value + ALIGN((size_t)note->n_descsz, 4);
		if (end > size || note->n_type != NOTE_TYPE_BUILD_ID ||
		    note->n_namesz != sizeof(NOTE_OWNER) || note->n_descsz > BUILD_ID_SIZE_MAX ||
		    memcmp(notes + name, NOTE_OWNER, sizeof(NOTE_OWNER)))
			continue;
		snprintf(id, KP_BUILD_ID_SIZE, "%*phN", (int)note->n_descsz, notes + value);
		return true;
	}
	return false;
}

/* Leaves @id as it is if the module is not loaded, or has no id. */
static bool read_id(const char *module, char *id)
{
	char path[sizeof("module//notes/.note.gnu.build-id") + MODULE_NAME_LEN] = "kernel/notes";
	void *notes = kp_alloc(NOTES_BYTES);
	struct file *file;
	ssize_t size = 0;
	loff_t pos = 0;
	bool found;
	int token;

	if (!notes)
		return false;
	if (*module)
		snprintf(path, sizeof(path), "module/%s/notes/.note.gnu.build-id", module);
	/* See kp_sysfs_open(). */
	lockdep_off();
	token = kp_own_begin();
	file = kp_sysfs_open(path);
	if (!IS_ERR(file)) {
		size = kernel_read(file, notes, NOTES_BYTES, &pos);
		fput(file);
	}
	kp_own_end(token);
	lockdep_on();
	found = size > 0 && parse_notes(notes, size, id);
	kp_free(notes, NOTES_BYTES);
	return found;
}

static struct known_build *find_known(const char *module)
{
	struct known_build *build;

	lockdep_assert_held(&known_lock);
	kp_array_for_each(build, &known)
		if (!strcmp(build->module, module))
			return build;
	return NULL;
}

/*
 * Gives the id of @module, or of the kernel if that is empty. For a module that has gone, it is
 * the one that an earlier call gave. @id is left empty if there is none, or memory is short.
 */
void kp_build_id_get(const char *module, char id[KP_BUILD_ID_SIZE])
{
	struct known_build *build;

	mutex_lock(&known_lock);
	build = find_known(module);
	if (!build && !kp_array_reserve(&known, 1)) {
		build = &known.at[known.count++];
		*build = (struct known_build){ .expired = true };
		strscpy(build->module, module, sizeof(build->module));
	}
	if (build && build->expired)
		build->expired = !read_id(module, build->id);
	strscpy(id, build ? build->id : "", KP_BUILD_ID_SIZE);
	mutex_unlock(&known_lock);
}

/* For the module notifier: a module of this name is loading, and may have been rebuilt. */
void kp_build_id_expire(const char *module)
{
	struct known_build *build;

	mutex_lock(&known_lock);
	build = find_known(module);
	if (build)
		build->expired = true;
	mutex_unlock(&known_lock);
}

void kp_build_ids_free(void)
{
	kp_array_free(&known);
}

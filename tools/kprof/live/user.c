// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "lib/options.h"
#include "live/user.h"

struct user {
	char *name, *home, *shell;
	uid_t uid;
	gid_t gid;
};

struct user *user_find(const char *name)
{
	const struct passwd *account = getpwnam(name);
	struct user *user;

	if (!account && *name && !name[strspn(name, "0123456789")])
		account = getpwuid(option_number("--user", name, 0, UINT_MAX - 1));
	if (!account)
		usage_error("--user: this machine has no user \"%s\"", name);
	user = xzalloc(sizeof(*user));
	*user = (struct user){ xstrdup(account->pw_name), xstrdup(account->pw_dir),
			       xstrdup(account->pw_shell), account->pw_uid, account->pw_gid };
	return user;
}

void user_free(struct user *user)
{
	if (!user)
		return;
	free(user->name);
	free(user->home);
	free(user->shell);
	free(user);
}

int user_become(const struct user *user)
{
	/* The user id comes last, since changing it takes away the right to change the groups. */
	if (initgroups(user->name, user->gid) || setresgid(user->gid, user->gid, user->gid) ||
	    setresuid(user->uid, user->uid, user->uid) || setenv("HOME", user->home, true) ||
	    setenv("USER", user->name, true) || setenv("LOGNAME", user->name, true) ||
	    setenv("SHELL", user->shell, true))
		return fail("cannot become the user %s: %s", user->name, strerror(errno));
	return 0;
}

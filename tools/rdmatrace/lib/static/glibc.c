// SPDX-License-Identifier: GPL-2.0
/*
 * Only in the static build, whose link puts these in place of glibc's functions.
 * Those load the host's libraries, and crash if they are of another glibc.
 */
#include <pwd.h>
#include <stdio.h>

struct passwd *__wrap_getpwuid(uid_t uid);
void *__wrap_dlopen(const char *path, int flags);

/* So a user who is only in LDAP goes by number. */
struct passwd *__wrap_getpwuid(uid_t uid)
{
	FILE *accounts = fopen("/etc/passwd", "re");
	struct passwd *account;

	if (!accounts)
		return NULL;
	do
		account = fgetpwent(accounts);
	while (account && account->pw_uid != uid);
	fclose(accounts);
	return account;
}

/* For libtraceevent's plug-ins, which are never asked for. */
void *__wrap_dlopen(const char *path, int flags)
{
	return NULL;
}

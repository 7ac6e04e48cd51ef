// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdio.h>

#include "lib/secret.h"
#include "lib/table.h"

static bool enabled;
static struct secret *secrets;
static struct table stand_ins;		/* by address, as a real name can have the same text */
static struct secret *names[EXPOSURES][256];

void redact_enable(void)
{
	enabled = true;
}

bool redacting(void)
{
	return enabled;
}

static struct secret *find_secret(const char *text, size_t length)
{
	struct secret *secret;

	HASH_FIND(hh, secrets, text, length, secret);
	return secret;
}

struct secret *secret_get(enum secret_kind kind, const char *text, size_t length)
{
	struct secret *secret = find_secret(text, length);

	if (secret)
		return secret;
	secret = xzalloc(sizeof(*secret) + length + 1);
	secret->kind = kind;
	secret->length = length;
	memcpy(secret->text, text, length);
	HASH_ADD_KEYPTR(hh, secrets, secret->text, length, secret);
	return secret;
}

const char *secret_stand_in(struct secret *secret)
{
	static const char *const kinds[SECRET_KINDS] = {
		"host", "process", "user", "job", "device", "name", "path", "file", "pointer", "key",
	};
	static unsigned int counts[SECRET_KINDS];

	if (*secret->stand_in)
		return secret->stand_in;
	/* A site may really have a "host1" or a "user1". */
	do
		snprintf(secret->stand_in, sizeof(secret->stand_in), "%s%u", kinds[secret->kind],
			 ++counts[secret->kind]);
	while (find_secret(secret->stand_in, strlen(secret->stand_in)));
	table_new(&stand_ins, sizeof(struct entry), UINT32_MAX, (uintptr_t)secret->stand_in, 0);
	return secret->stand_in;
}

/* The kernel numbers them, and the joins find the disk nvme0n1 by its path nvme0c1n1. */
static bool is_nvme_name(const char *name)
{
	return !fnmatch("nvme?(t)+([0-9])?(c+([0-9]))?(n+([0-9])?(p+([0-9])))", name, FNM_EXTMATCH);
}

/* These tell nothing about a site, and the joins and the advice need some of them. */
static bool is_common(enum secret_kind kind, const char *name)
{
	static const char *const processes[] = { "nfsd", "mount", "umount", "<idle>", "<...>" };

	for (size_t i = 0; kind == SECRET_PROCESS && i < ARRAY_SIZE(processes); i++) {
		if (!strcmp(name, processes[i]))
			return true;
	}
	return (kind == SECRET_PROCESS && !strncmp(name, "kworker/", strlen("kworker/"))) ||
	       (*name == 'n' && is_nvme_name(name)) || !*name || (!name[1] && strchr("/-?", *name));
}

static struct secret *learn(enum secret_kind kind, const char *name, enum exposure exposure)
{
	struct secret *secret;

	if (!enabled || !name || table_find(&stand_ins, (uintptr_t)name, 0) || is_common(kind, name))
		return NULL;
	secret = secret_get(kind, name, strlen(name));
	for (enum exposure each = 0; each <= exposure; each++) {
		if (secret->listed[each])
			continue;
		secret->listed[each] = true;
		secret->next[each] = names[each][(u8)*name];
		names[each][(u8)*name] = secret;
	}
	return secret;
}

void secret_learn(enum secret_kind kind, const char *name, enum exposure exposure)
{
	learn(kind, name, exposure);
}

struct secret *secrets_starting_with(char first, enum exposure exposure)
{
	return names[exposure][(u8)first];
}

const char *stand_in(enum secret_kind kind, const char *name)
{
	struct secret *secret = learn(kind, name, EXPOSED_IN_RECORDED_TEXT);

	return secret ? secret_stand_in(secret) : name;
}

/* As the kernel prints it, so that an event's text gets the same stand-in. */
static struct quantity format_hex(enum secret_kind kind, int digits, u64 value)
{
	struct quantity out;
	int length = snprintf(out.text, sizeof(out.text), "%0*llx", digits, value);

	if (enabled)
		snprintf(out.text, sizeof(out.text), "%s",
			 secret_stand_in(secret_get(kind, out.text, length)));
	else
		snprintf(out.text, sizeof(out.text), "0x%0*llx", digits, value);
	return out;
}

struct quantity format_key(u32 key)
{
	return format_hex(SECRET_KEY, 8, key);
}

struct quantity format_pointer(u64 pointer)
{
	return format_hex(SECRET_POINTER, 1, pointer);
}

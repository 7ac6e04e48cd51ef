// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/hash.h"
#include "output/redact.h"

#define HEX_DIGITS	"0123456789abcdefABCDEF"
#define PID_MARK	" (pid "

enum secret_kind {
	SECRET_HOST,
	SECRET_PROCESS,
	SECRET_DEVICE,
	SECRET_NAME,
	SECRET_FILE,
	SECRET_POINTER,
	SECRET_KEY,
	SECRET_KINDS
};

struct secret {
	UT_hash_handle hh;
	struct secret *next_name;	/* with the same first byte */
	bool is_name;
	enum secret_kind kind;
	unsigned int number;		/* given when first printed */
	size_t length;
	char text[];
};

/* A field of an event, whose value is secret whatever it looks like. */
static const struct secret_field {
	const char *suffix;
	enum secret_kind kind;
} secret_fields[] = {
	{ "key", SECRET_KEY }, { "handle", SECRET_KEY }, { "fh_hash", SECRET_KEY },
	{ "uuid", SECRET_KEY }, { "guid", SECRET_KEY },
	{ "hostname", SECRET_HOST }, { "host", SECRET_HOST }, { "server", SECRET_HOST },
	{ "comm", SECRET_PROCESS }, { "device", SECRET_DEVICE }, { "dev", SECRET_DEVICE },
	{ "name", SECRET_NAME }, { "path", SECRET_NAME }, { "session", SECRET_NAME },
	{ "command", SECRET_NAME },
};

static bool enabled;
static struct secret *secrets;
static struct secret *names[256];

void redact_enable(void)
{
	enabled = true;
}

bool redacting(void)
{
	return enabled;
}

static struct secret *get_secret(enum secret_kind kind, const char *text, size_t length)
{
	struct secret *secret;

	HASH_FIND(hh, secrets, text, length, secret);
	if (secret)
		return secret;
	secret = xzalloc(sizeof(*secret) + length + 1);
	secret->kind = kind;
	secret->length = length;
	memcpy(secret->text, text, length);
	HASH_ADD_KEYPTR(hh, secrets, secret->text, length, secret);
	return secret;
}

static void learn(enum secret_kind kind, const char *name)
{
	struct secret *secret;

	if (!name || !*name)
		return;
	secret = get_secret(kind, name, strlen(name));
	if (secret->is_name)
		return;
	secret->is_name = true;
	secret->next_name = names[(u8)*name];
	names[(u8)*name] = secret;
}

/* These tell nothing about a site, and advice needs some of them as words. */
static void learn_process(const char *name)
{
	static const char *const common[] = { "nfsd", "mount", "umount", "<idle>", "<...>" };

	if (!name || !strncmp(name, "kworker/", strlen("kworker/")))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(common); i++) {
		if (!strcmp(name, common[i]))
			return;
	}
	learn(SECRET_PROCESS, name);
}

static void learn_connection(const struct connection *connection)
{
	learn(SECRET_HOST, connection->client.host);
	learn(SECRET_HOST, connection->server.host);
	learn(SECRET_DEVICE, connection->client_device);
	learn(SECRET_DEVICE, connection->server_device);
	/* An NFS connection's label is only its version. */
	if (protocol_info(connection->protocol)->label_is_private)
		learn(SECRET_NAME, connection->label);
	else if (!protocol_info(connection->protocol)->in_kernel)
		learn_process(connection->label);
}

void redact_learn_request(const struct request *request)
{
	if (!enabled)
		return;
	learn_process(request->process);
	learn(SECRET_DEVICE, request->device);
	if (request->connection)
		learn_connection(connection_resolve(request->connection));
	for (const struct request_event *event = request->events; event; event = event->next)
		learn_process(event->process);
}

static void learn_part(enum secret_kind kind, const char *text, size_t length)
{
	learn(kind, intern(text, length));
}

/* A signal that blames a process begins "NAME (pid N)". */
void redact_learn_signal(const struct signal *signal)
{
	const char *end = enabled && signal->detail ? strstr(signal->detail, PID_MARK) : NULL;

	if (end)
		learn_process(intern(signal->detail, end - signal->detail));
	if (enabled && signal->connection)
		learn_connection(connection_resolve(signal->connection));
}

/* The recorder lists connections as "FROM -> TO (MODULE DEVICE qp N)". */
static void learn_listed_devices(const char *list)
{
	for (const char *end = list; (end = strstr(end, " qp ")); end++) {
		const char *space = memrchr(list, ' ', end - list);

		if (space)
			learn_part(SECRET_DEVICE, space + 1, end - space - 1);
	}
}

/* The recorder lists requests in flight as "3 on HOST, 2 on DISK". */
static void learn_listed_places(const char *list)
{
	while ((list = strstr(list, " on "))) {
		list += strlen(" on ");
		learn_part(strcspn(list, ".:") < strcspn(list, ",") ? SECRET_HOST : SECRET_DEVICE,
			   list, strcspn(list, ","));
	}
}

static void learn_fact(const struct fact *fact)
{
	const char *object = strchr(fact->name, ' ');

	if (!strcmp(fact->name, "hostname") || !strcmp(fact->name, "peer"))
		learn(SECRET_HOST, fact->value);
	else if (!strncmp(fact->name, "connections ", strlen("connections ")))
		learn_listed_devices(fact->value);
	else if (!strncmp(fact->name, "in flight ", strlen("in flight ")))
		learn_listed_places(fact->value);
	else if (object && strncmp(fact->name, "module ", strlen("module ")) != 0)
		learn(SECRET_NAME, object + 1);	/* such as "mount /home" */
}

void redact_learn_session(const struct session *session)
{
	if (!enabled)
		return;
	for (struct connection *each = session_connections(session); each; each = each->next)
		learn_connection(each);
	for (unsigned int i = 0; i < session_source_count(session); i++) {
		const struct placed_source *source = session_source(session, i);

		if (strcmp(source->info->name, "-") != 0)
			learn(SECRET_FILE, source->info->name);
		for (const struct fact *fact = source->host->facts; fact; fact = fact->next)
			learn_fact(fact);
	}
}

static bool inside_word(const char *start, const char *at)
{
	return at > start && isalnum((u8)at[-1]) && isalnum((u8)*at);
}

/* A name such as "8:0" or "5" would be mistaken for the numbers in a sentence. */
static bool is_numeric(const struct secret *secret)
{
	return secret->kind != SECRET_HOST && !secret->text[strspn(secret->text, "0123456789.,: ")];
}

static struct secret *match_name(const char *start, const char *at)
{
	struct secret *longest = NULL;

	for (struct secret *name = names[(u8)*at]; name; name = name->next_name) {
		if (strncmp(at, name->text, name->length) != 0 ||
		    inside_word(start, at + name->length))
			continue;
		if (is_numeric(name) && (at > start || at[name->length]))
			continue;
		if (!longest || name->length > longest->length)
			longest = name;
	}
	return longest;
}

/* Sets *@length to the bytes that it takes at @at, which may differ from its own. */
static struct secret *match_address(const char *at, size_t *length)
{
	char text[INET6_ADDRSTRLEN + 16];
	unsigned int colons = 0;
	struct in6_addr address;
	size_t dotted = strspn(at, "0123456789.");

	if (*at == '.' || (*at == ':' && at[1] != ':'))
		return NULL;
	*length = strspn(at, HEX_DIGITS ":.");
	while (*length > 2 && strchr(":.", at[*length - 1]) && at[*length - 2] != ':')
		--*length;
	snprintf(text, sizeof(text), "%.*s", (int)*length, at);
	if (*length > 2 && inet_pton(AF_INET6, text, &address) == 1) {
		if (IN6_IS_ADDR_V4MAPPED(&address))
			inet_ntop(AF_INET, &address.s6_addr[12], text, sizeof(text));
		else
			inet_ntop(AF_INET6, &address, text, sizeof(text));
		return get_secret(SECRET_HOST, text, strlen(text));
	}

	/* A MAC address, a GUID, or IPv6 with a port and no brackets. */
	for (size_t i = 0; i < *length; i++)
		colons += at[i] == ':';
	if (colons >= 3)
		return get_secret(SECRET_HOST, at, *length);

	while (dotted && at[dotted - 1] == '.')
		dotted--;
	*length = dotted;
	snprintf(text, sizeof(text), "%.*s", (int)dotted, at);
	return inet_pton(AF_INET, text, &address) == 1 ? get_secret(SECRET_HOST, at, dotted) : NULL;
}

/* Events print an RDMA segment as LENGTH@0xADDRESS:0xKEY, and a key as "rkey 0x...". */
static struct secret *match_hex(const char *start, const char *at, size_t *length)
{
	size_t prefix = strncmp(at, "0x", 2) ? 0 : 2;
	size_t digits = strspn(at + prefix, HEX_DIGITS);
	bool is_key = prefix && at - start > 4 &&
		      ((at[-1] == ':' && isxdigit((u8)at[-2])) || !memcmp(at - 4, "key ", 4));

	*length = prefix + digits;
	if (!digits || isalnum((u8)at[*length]))
		return NULL;
	if (is_key)
		return get_secret(SECRET_KEY, at, *length);
	if (digits == 16 || (prefix && digits > 8))
		return get_secret(SECRET_POINTER, at + prefix, digits);
	return NULL;
}

/* A name may hold spaces, so it runs up to the next field. */
static size_t value_length(const char *at, enum secret_kind kind)
{
	size_t length = strcspn(at, " ");

	while (kind == SECRET_NAME && at[length]) {
		size_t word = strcspn(at + length + 1, " =");

		if (at[length + 1 + word] == '=')
			break;
		length += 1 + word;
	}
	return length;
}

/* The field whose name ends at @end, within the text that begins at @start. */
static const struct secret_field *field_ending_at(const char *start, const char *end)
{
	for (size_t i = 0; i < ARRAY_SIZE(secret_fields); i++) {
		size_t length = strlen(secret_fields[i].suffix);

		if ((size_t)(end - start) >= length &&
		    !memcmp(end - length, secret_fields[i].suffix, length))
			return &secret_fields[i];
	}
	return NULL;
}

static struct secret *match_secret(const char *start, const char *at, size_t *length)
{
	const struct secret_field *field = NULL;
	struct secret *secret = match_name(start, at);

	if (at > start && at[-1] == '=')
		field = field_ending_at(start, at - 1);
	if (field && field->kind != SECRET_HOST &&
	    value_length(at, field->kind) > (secret ? secret->length : 0)) {
		*length = value_length(at, field->kind);
		return get_secret(field->kind, at, *length);
	}
	if (secret && secret->kind != SECRET_HOST) {
		*length = secret->length;
		return secret;
	}
	if (!secret || isxdigit((u8)*at)) {
		struct secret *shaped = match_address(at, length) ?: match_hex(start, at, length);

		if (shaped)
			return shaped;
	}
	*length = secret ? secret->length : strcspn(at, " ");
	if (!secret && field && *length && *at != '[')
		secret = get_secret(field->kind, at, *length);
	return secret;
}

static void put_stand_in(FILE *out, struct secret *secret)
{
	static const char *const kinds[SECRET_KINDS] = {
		"host", "process", "device", "name", "file", "pointer", "key",
	};
	static unsigned int counts[SECRET_KINDS];

	if (!secret->number)
		secret->number = ++counts[secret->kind];
	fprintf(out, "%s%u", kinds[secret->kind], secret->number);
}

char *redact(const char *text)
{
	char *result;
	size_t size;
	FILE *out = open_memstream(&result, &size);

	if (!out)
		die("out of memory");
	for (const char *at = text; *at;) {
		size_t length;
		struct secret *secret = inside_word(text, at) ? NULL :
					match_secret(text, at, &length);

		if (secret) {
			put_stand_in(out, secret);
			at += length;
		} else {
			fputc(*at++, out);
		}
	}
	if (fclose(out))
		die("out of memory");
	return result;
}

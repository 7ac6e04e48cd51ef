// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/redact.h"

#define HEX_DIGITS	"0123456789abcdefABCDEF"
/* A shorter number is a flag or a code. The kernel pads a key to eight digits. */
#define SECRET_DIGITS	6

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
	{ "command", SECRET_NAME }, { "file", SECRET_NAME }, { "target", SECRET_NAME },
	{ "domain", SECRET_NAME }, { "nqn", SECRET_NAME }, { "user", SECRET_USER },
	{ "uid", SECRET_USER }, { "gid", SECRET_USER },
};

static void learn(enum secret_kind kind, const char *name)
{
	secret_learn(kind, name, EXPOSED_IN_SENTENCES);
}

static void learn_part(enum secret_kind kind, const char *text, size_t length)
{
	char *part = xasprintf("%.*s", (int)length, text);

	learn(kind, part);
	free(part);
}

/* Numeric addresses need no learning. A name may be cut to its first label. */
static void learn_host(const char *host)
{
	if (!host || strchr(host, ':') || !host[strspn(host, "0123456789.")])
		return;
	learn(SECRET_HOST, host);
	learn_part(SECRET_HOST, host, strcspn(host, "."));
}

static void learn_connection(struct connection *connection)
{
	connection = connection_resolve(connection);
	if (!connection)
		return;
	learn_host(connection->client.host);
	learn_host(connection->server.host);
	learn(SECRET_DEVICE, connection->client_device);
	learn(SECRET_DEVICE, connection->server_device);
	/* An NFS connection's label is only its version. */
	if (protocol_info(connection->protocol)->label_is_private)
		learn(SECRET_NAME, connection->label);
	else if (!protocol_info(connection->protocol)->in_kernel)
		learn(SECRET_PROCESS, connection->label);
}

static void learn_request(struct observer *observer, const struct request *request)
{
	learn_connection(request->connection);
}

static void learn_signal(struct observer *observer, const struct signal *signal)
{
	learn_connection(signal->connection);
}

/* Its object is a mount point, a port such as "mlx5_0/1", a disk or a server. */
static void learn_measurement(struct observer *observer, const struct measurement *measurement)
{
	const char *object = measurement->object;

	if (!object)
		return;
	if (*object == '/')
		learn(SECRET_PATH, object);
	else if (strpbrk(object, ".:"))
		learn_host(object);
	else
		learn_part(SECRET_DEVICE, object, strcspn(object, "/"));
}

void redact_observe(struct session *session, struct observer *observer)
{
	*observer = (struct observer){
		.request = learn_request,
		.signal = learn_signal,
		.measurement = learn_measurement,
	};
	if (redacting())
		session_observe(session, observer);
	redact_learn_session(session);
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

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static void learn_fact(const struct fact *fact)
{
	if (!strcmp(fact->name, "hostname") || !strcmp(fact->name, "peer"))
		learn_host(fact->value);
	else if (starts_with(fact->name, "connections "))
		learn_listed_devices(fact->value);
	else if (starts_with(fact->name, "in flight "))
		learn_listed_places(fact->value);
	else if (starts_with(fact->name, "mount "))
		learn(SECRET_PATH, fact->name + strlen("mount "));
	else if (starts_with(fact->name, "port "))
		learn_part(SECRET_DEVICE, fact->name + strlen("port "),
			   strcspn(fact->name + strlen("port "), "/"));
}

void redact_learn_session(const struct session *session)
{
	if (!redacting())
		return;
	for (struct connection *each = session_connections(session); each; each = each->next)
		learn_connection(each);
	for (unsigned int i = 0; i < session_source_count(session); i++) {
		const struct placed_source *source = session_source(session, i);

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

static struct secret *match_name(const char *start, const char *at, enum exposure exposure)
{
	struct secret *longest = NULL;

	for (struct secret *name = secrets_starting_with(*at, exposure); name;
	     name = name->next[exposure]) {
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
		return secret_get(SECRET_HOST, text, strlen(text));
	}

	/* A MAC address, a GUID, or IPv6 with a port and no brackets. */
	for (size_t i = 0; i < *length; i++)
		colons += at[i] == ':';
	if (colons >= 3)
		return secret_get(SECRET_HOST, at, *length);

	while (dotted && at[dotted - 1] == '.')
		dotted--;
	*length = dotted;
	snprintf(text, sizeof(text), "%.*s", (int)dotted, at);
	return inet_pton(AF_INET, text, &address) == 1 ? secret_get(SECRET_HOST, at, dotted) : NULL;
}

/* Whether @word and then a space or '=' come just before @at. */
static bool follows(const char *start, const char *at, const char *word)
{
	size_t length = strlen(word) + 1;

	return (size_t)(at - start) >= length && strchr(" =", at[-1]) &&
	       !strncmp(at - length, word, length - 1);
}

static struct secret *match_hex(const char *start, const char *at, size_t *length)
{
	static const char *const harmless[] = { "xid", "flags", "status", "error", "state" };
	size_t prefix = starts_with(at, "0x") ? 2 : 0;
	size_t digits = strspn(at + prefix, HEX_DIGITS);
	bool is_key = prefix && follows(start, at, "key");

	*length = prefix + digits;
	if (!digits || isalnum((u8)at[*length]) ||
	    (prefix ? digits < SECRET_DIGITS && !is_key : digits != 16))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++) {
		if (digits <= 8 && follows(start, at, harmless[i]))
			return NULL;
	}
	return secret_get(digits <= 8 ? SECRET_KEY : SECRET_POINTER, at + prefix, digits);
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

static struct secret *match_secret(const char *start, const char *at, enum exposure exposure,
				   size_t *length)
{
	const struct secret_field *field = NULL;
	struct secret *secret = match_name(start, at, exposure);

	if (at > start && at[-1] == '=')
		field = field_ending_at(start, at - 1);
	if (field && field->kind != SECRET_HOST &&
	    value_length(at, field->kind) > (secret ? secret->length : 0)) {
		size_t prefix = starts_with(at, "0x") ? 2 : 0;

		*length = value_length(at, field->kind);
		return secret_get(field->kind, at + prefix, *length - prefix);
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
		secret = secret_get(field->kind, at, *length);
	return secret;
}

static char *replace(const char *text, enum exposure exposure, bool only_addresses)
{
	char *result;
	size_t size;
	FILE *out = open_memstream(&result, &size);

	if (!out)
		die("out of memory");
	for (const char *at = text; *at;) {
		size_t length;
		struct secret *secret = inside_word(text, at) ? NULL :
					only_addresses ? match_address(at, &length) :
					match_secret(text, at, exposure, &length);

		if (secret) {
			fputs(secret_stand_in(secret), out);
			at += length;
		} else {
			fputc(*at++, out);
		}
	}
	if (fclose(out))
		die("out of memory");
	return result;
}

char *redact(const char *text, enum exposure exposure)
{
	return replace(text, exposure, false);
}

char *redact_addresses(const char *text)
{
	return replace(text, EXPOSED_IN_RECORDED_TEXT, true);
}

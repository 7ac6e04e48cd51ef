// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "lib/address.h"
#include "lib/secret.h"

static unsigned int parse_port(const char *text, const char *end)
{
	unsigned int port = 0;

	for (; text < end && isdigit((u8)*text) && port <= UINT16_MAX; text++)
		port = port * 10 + (*text - '0');
	return port <= UINT16_MAX ? port : 0;
}

/* IPv6 has many spellings, and two hosts must agree on one. */
static const char *canonical_host(const char *text, size_t length)
{
	char host[INET6_ADDRSTRLEN];
	struct in6_addr binary;

	if (length >= sizeof(host) || !memchr(text, ':', length))
		return intern(text, length);
	memcpy(host, text, length);
	host[length] = '\0';
	if (inet_pton(AF_INET6, host, &binary) == 1)
		inet_ntop(AF_INET6, &binary, host, sizeof(host));
	return intern_string(host);
}

bool address_from_text(struct address *address, const char *text, size_t length)
{
	const char *end = text + length, *host_end = end;
	const char *colon = memrchr(text, ':', length);

	*address = (struct address){};
	if (length && *text == '[') {
		host_end = memchr(text, ']', length);
		if (!host_end)
			return false;
		text++;
		if (colon && colon > host_end)
			address->port = parse_port(colon + 1, end);
	} else if (colon && colon == memchr(text, ':', length)) {
		host_end = colon;
		address->port = parse_port(colon + 1, end);
	}
	/* The kernel prints "(einval)" for an address that is not set. */
	if (host_end == text || *text == '(')
		return false;
	address->host = canonical_host(text, host_end - text);
	return true;
}

bool address_from_sockaddr(struct address *address, const void *bytes, size_t length)
{
	char host[INET6_ADDRSTRLEN];
	const u8 *raw = bytes;
	size_t offset;
	int family;

	*address = (struct address){};
	if (length < offsetof(struct sockaddr_in, sin_zero) || (raw[0] && raw[1]))
		return false;
	family = raw[0] | raw[1];
	if (family == AF_INET)
		offset = offsetof(struct sockaddr_in, sin_addr);
	else if (family == AF_INET6 && length >= offsetof(struct sockaddr_in6, sin6_scope_id))
		offset = offsetof(struct sockaddr_in6, sin6_addr);
	else
		return false;

	inet_ntop(family, raw + offset, host, sizeof(host));
	address->host = intern_string(host);
	address->port = raw[2] << 8 | raw[3];
	return true;
}

struct address_text address_format(const struct address *address)
{
	const char *host = stand_in(SECRET_HOST, address->host) ?: "?";
	struct address_text out;

	if (!address->port)
		snprintf(out.text, sizeof(out.text), "%s", host);
	else if (strchr(host, ':'))
		snprintf(out.text, sizeof(out.text), "[%s]:%u", host, address->port);
	else
		snprintf(out.text, sizeof(out.text), "%s:%u", host, address->port);
	return out;
}

/* SPDX-License-Identifier: GPL-2.0 */
/* Network addresses, in the one form that joins and outputs use. */
#ifndef RDMATRACE_LIB_ADDRESS_H
#define RDMATRACE_LIB_ADDRESS_H

#include "lib/base.h"

struct address {
	const char *host;	/* interned; NULL when unknown */
	unsigned int port;	/* 0 when unknown */
};

struct address_text {
	char text[272];
};

/* Reads "HOST", "HOST:PORT" and "[HOST]:PORT". False if there is no host. */
bool address_from_text(struct address *address, const char *text, size_t length);

/* Reads a sockaddr_in or sockaddr_in6 stored in either byte order. */
bool address_from_sockaddr(struct address *address, const void *bytes, size_t length);

/* "HOST:PORT", or as much as is known, or "?". */
struct address_text address_format(const struct address *address);

#endif

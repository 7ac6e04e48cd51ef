/* SPDX-License-Identifier: GPL-2.0 */
/* uthash and utlist, set up for this program. Include this, not them. */
#ifndef RDMATRACE_LIB_HASH_H
#define RDMATRACE_LIB_HASH_H

#include <string.h>

#include "lib/base.h"

/* Most keys are one or two words, which this hashes in a few instructions. */
static inline unsigned int hash_bytes(const void *key, size_t length)
{
	const u8 *bytes = key;
	u64 hash = length, word;

	for (; length >= sizeof(word); length -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = hash64(hash ^ word);
		bytes += sizeof(word);
	}
	if (!length)
		return hash;
	for (word = 0; length; length--)
		word = word << 8 | *bytes++;
	return hash64(hash ^ word);
}

#define HASH_FUNCTION(key, length, hash)	((hash) = hash_bytes(key, length))
#define uthash_fatal(message)			die("out of memory")

#include <uthash.h>
#include <utlist.h>

#endif

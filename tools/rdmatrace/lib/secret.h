/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stand-ins for what --redact hides, such as "host1" for an address. A value is
 * replaced by its type, where it enters the model or where it is formatted:
 *
 *   a process's name				event_process()
 *   a request's user, job, mount and paths	session_emit()
 *   an address					address_format()
 *   a memory key, a pointer			format_key(), format_pointer()
 *
 * So a sentence that is made from them is clean however it is worded. A value
 * keeps its stand-in for the whole run. While redaction is off, nothing changes.
 */
#ifndef RDMATRACE_LIB_SECRET_H
#define RDMATRACE_LIB_SECRET_H

#include "lib/hash.h"
#include "lib/units.h"

enum secret_kind {
	SECRET_HOST,
	SECRET_PROCESS,
	SECRET_USER,
	SECRET_JOB,
	SECRET_DEVICE,
	SECRET_NAME,
	SECRET_PATH,
	SECRET_FILE,			/* one that is being read */
	SECRET_POINTER,
	SECRET_KEY,
	SECRET_KINDS
};

/* Where a name can still be found as it is. */
enum exposure {
	EXPOSED_IN_RECORDED_TEXT,	/* the kernel's and the recorder's words */
	EXPOSED_IN_SENTENCES,		/* ours too, as the joins need the real name */
	EXPOSURES
};

struct secret {
	UT_hash_handle hh;
	struct secret *next[EXPOSURES];	/* with the same first byte */
	bool listed[EXPOSURES];
	enum secret_kind kind;
	char stand_in[24];		/* empty until it is first asked for */
	size_t length;
	char text[];
};

void redact_enable(void);
bool redacting(void);

/* What to show for @name. NULL, a stand-in, and a name that every host has stay. */
const char *stand_in(enum secret_kind kind, const char *name);
struct quantity format_key(u32 key);
struct quantity format_pointer(u64 pointer);

/* For text that was not made from typed values: see output/redact.h. */
void secret_learn(enum secret_kind kind, const char *name, enum exposure exposure);
struct secret *secrets_starting_with(char first, enum exposure exposure);
struct secret *secret_get(enum secret_kind kind, const char *text, size_t length);
const char *secret_stand_in(struct secret *secret);

#endif

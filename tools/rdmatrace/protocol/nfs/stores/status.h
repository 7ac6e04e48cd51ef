/* SPDX-License-Identifier: GPL-2.0 */
/* What an RPC's status means. It is a negative errno, or a negated NFSv4 code. */
#ifndef RDMATRACE_PROTOCOL_NFS_STORES_STATUS_H
#define RDMATRACE_PROTOCOL_NFS_STORES_STATUS_H

#include "model/model.h"

enum status_class {
	STATUS_ROUTINE,		/* success, or an error that healthy programs meet */
	STATUS_TRY_AGAIN,
	STATUS_REFUSAL,
	STATUS_FAILURE,		/* of the transport or the disk */
};

enum status_class status_class(int status);
enum deferral status_deferral(int status);
/* A reply's code as a client would report it: an errno where NFS has one, else negated. */
int status_of_reply(s64 status);
/* Never NULL. */
const char *status_name(int status);

#endif

// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "protocol/nfs/stores/status.h"
#include "protocol/rdma.h"

/* The kernel's own errnos, which the C library does not know. */
#define ERESTARTSYS	512
#define EBADCOOKIE	523
#define ENOTSUPP	524
#define ETOOSMALL	525
#define EJUKEBOX	528

#define NFS4ERR_BASE	10000
#define NFS4ERR_DELAY	10008
#define NFS4ERR_GRACE	10013

static const struct symbol kernel_errors[] = {
	{ "ERESTARTSYS", ERESTARTSYS }, { "EBADHANDLE", 521 }, { "ENOTSYNC", 522 },
	{ "EBADCOOKIE", EBADCOOKIE }, { "ENOTSUPP", ENOTSUPP }, { "ETOOSMALL", ETOOSMALL },
	{ "ESERVERFAULT", 526 }, { "EBADTYPE", 527 }, { "EJUKEBOX", EJUKEBOX }, {}
};

/* RFC 7530, 8881, 7862 and 8276. The client turns lower codes into errnos. */
static const char *const nfs4_errors[] = {
	/* 10000 */
	NULL, "BADHANDLE", NULL, "BAD_COOKIE", "NOTSUPP", "TOOSMALL", "SERVERFAULT", "BADTYPE",
	"DELAY", "SAME",
	/* 10010 */
	"DENIED", "EXPIRED", "LOCKED", "GRACE", "FHEXPIRED", "SHARE_DENIED", "WRONGSEC",
	"CLID_INUSE", "RESOURCE", "MOVED",
	/* 10020 */
	"NOFILEHANDLE", "MINOR_VERS_MISMATCH", "STALE_CLIENTID", "STALE_STATEID", "OLD_STATEID",
	"BAD_STATEID", "BAD_SEQID", "NOT_SAME", "LOCK_RANGE", "SYMLINK",
	/* 10030 */
	"RESTOREFH", "LEASE_MOVED", "ATTRNOTSUPP", "NO_GRACE", "RECLAIM_BAD", "RECLAIM_CONFLICT",
	"BADXDR", "LOCKS_HELD", "OPENMODE", "BADOWNER",
	/* 10040 */
	"BADCHAR", "BADNAME", "BAD_RANGE", "LOCK_NOTSUPP", "OP_ILLEGAL", "DEADLOCK", "FILE_OPEN",
	"ADMIN_REVOKED", "CB_PATH_DOWN", "BADIOMODE",
	/* 10050 */
	"BADLAYOUT", "BAD_SESSION_DIGEST", "BADSESSION", "BADSLOT", "COMPLETE_ALREADY",
	"CONN_NOT_BOUND_TO_SESSION", "DELEG_ALREADY_WANTED", "BACK_CHAN_BUSY", "LAYOUTTRYLATER",
	"LAYOUTUNAVAILABLE",
	/* 10060 */
	"NOMATCHING_LAYOUT", "RECALLCONFLICT", "UNKNOWN_LAYOUTTYPE", "SEQ_MISORDERED",
	"SEQUENCE_POS", "REQ_TOO_BIG", "REP_TOO_BIG", "REP_TOO_BIG_TO_CACHE",
	"RETRY_UNCACHED_REP", "UNSAFE_COMPOUND",
	/* 10070 */
	"TOO_MANY_OPS", "OP_NOT_IN_SESSION", "HASH_ALG_UNSUPP", NULL, "CLIENTID_BUSY",
	"PNFS_IO_HOLE", "SEQ_FALSE_RETRY", "BAD_HIGH_SLOT", "DEADSESSION", "ENCR_ALG_UNSUPP",
	/* 10080 */
	"PNFS_NO_LAYOUT", "NOT_ONLY_OP", "WRONG_CRED", "WRONG_TYPE", "DIRDELEG_UNAVAIL",
	"REJECT_DELEG", "RETURNCONFLICT", "DELEG_REVOKED", "PARTNER_NOTSUPP", "PARTNER_NO_AUTH",
	/* 10090 */
	"UNION_NOTSUPP", "OFFLOAD_DENIED", "WRONG_LFS", "BADLABEL", "OFFLOAD_NO_REQS", "NOXATTR",
	"XATTR2BIG",
};

static const char *nfs4_error(int status)
{
	u64 index = -(s64)status - NFS4ERR_BASE;

	return index < ARRAY_SIZE(nfs4_errors) ? nfs4_errors[index] : NULL;
}

const char *status_name(int status)
{
	const char *name = symbol_name(kernel_errors, -(s64)status);
	char text[48];

	if (!nfs4_error(status))
		return name ? name : errno_name(status);
	snprintf(text, sizeof(text), "NFS4ERR_%s", nfs4_error(status));
	return intern_string(text);
}

enum deferral status_deferral(int status)
{
	return status == -NFS4ERR_DELAY ? DEFERRAL_DELAY :
	       status == -NFS4ERR_GRACE ? DEFERRAL_GRACE :
	       status == -EJUKEBOX	? DEFERRAL_JUKEBOX :
					  DEFERRAL_NONE;
}

static bool is_routine_in_nfs4(const char *name)
{
	static const char *const routine[] = {
		/* Answers to a question: is this lock free, is that supported? */
		"SAME", "DENIED", "SHARE_DENIED", "WRONGSEC", "MOVED", "MINOR_VERS_MISMATCH",
		"OLD_STATEID", "NOT_SAME", "SYMLINK", "ATTRNOTSUPP", "NOTSUPP", "LOCKS_HELD",
		"LAYOUTTRYLATER", "LAYOUTUNAVAILABLE", "NOMATCHING_LAYOUT", "RECALLCONFLICT",
		"CLIENTID_BUSY", "DIRDELEG_UNAVAIL", "NOXATTR",
		/* How a client learns of a restart, and recovers from it. */
		"STALE_CLIENTID", "STALE_STATEID", "NO_GRACE", "BADSESSION", "COMPLETE_ALREADY",
		"CONN_NOT_BOUND_TO_SESSION", "DEADSESSION",
	};

	for (size_t i = 0; i < ARRAY_SIZE(routine); i++)
		if (strcmp(name, routine[i]) == 0)
			return true;
	return false;
}

enum status_class status_class(int status)
{
	if (status >= 0)
		return STATUS_ROUTINE;
	if (status_deferral(status))
		return STATUS_TRY_AGAIN;
	if (nfs4_error(status))
		return is_routine_in_nfs4(nfs4_error(status)) ? STATUS_ROUTINE : STATUS_REFUSAL;

	switch (-(s64)status) {
	case EIO:
	case EREMOTEIO:
	case ETIMEDOUT:
	case EPIPE:
	case ENOTCONN:
	case ECONNREFUSED:
	case ECONNRESET:
	case ECONNABORTED:
	case ENETDOWN:
	case ENETUNREACH:
	case EHOSTDOWN:
	case EHOSTUNREACH:
		return STATUS_FAILURE;
	case ENOENT:
	case EEXIST:
	case ENOTEMPTY:
	case ENOTDIR:
	case EISDIR:
	case ELOOP:
	case EXDEV:
	case ENAMETOOLONG:
	case ENODATA:
	case ENXIO:
	case ERANGE:
	case EAGAIN:
	case EDEADLK:
	case EOPNOTSUPP:
	case ENOTSUPP:
	case EPROTONOSUPPORT:
	case ETOOSMALL:
	case EBADCOOKIE:
	/* These three are the caller's doing, and not the server's. */
	case EINTR:
	case ERESTARTSYS:
	case ECANCELED:
		return STATUS_ROUTINE;
	default:
		return STATUS_REFUSAL;
	}
}

int status_of_reply(s64 status)
{
	static const struct {
		int code, error;
	} errors[] = {
		{ 63, ENAMETOOLONG }, { 66, ENOTEMPTY }, { 69, EDQUOT }, { 70, ESTALE },
		{ 71, EREMOTE }, { 10006, EREMOTEIO },
	};

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (errors[i].code == status)
			return -errors[i].error;
	/* The low codes equal errno's. From 11000 on they are nfsd's own, and never sent. */
	return (status > 0 && status <= EMLINK) || (status > 10000 && status < 11000) ? -status : 0;
}

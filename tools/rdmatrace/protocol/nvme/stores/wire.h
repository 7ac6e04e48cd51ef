/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers of the NVMe specifications, and their names. */
#ifndef RDMATRACE_PROTOCOL_NVME_WIRE_H
#define RDMATRACE_PROTOCOL_NVME_WIRE_H

#include "protocol/common/block.h"

#define NVME_RDMA_PORT		4420
#define NVME_DISCOVERY_PORT	8009

/* NVMe disks have the block layer's extended device numbers. */
#define EXTENDED_MAJOR		259

/* An opcode means another thing on the admin queue, and a fabrics command goes by its type. */
#define NVME_ADMIN		0x100
#define NVME_FABRICS		0x200
#define NVME_FABRICS_OPCODE	0x7f

enum nvme_op {
	NVME_FLUSH = 0x00,
	NVME_WRITE = 0x01,
	NVME_READ = 0x02,
	NVME_WRITE_ZEROES = 0x08,
	NVME_DISCARD = 0x09,
	NVME_ASYNC_EVENT = NVME_ADMIN | 0x0c,
	NVME_KEEP_ALIVE = NVME_ADMIN | 0x18,
	NVME_PROPERTY_SET = NVME_FABRICS | 0x00,
	NVME_CONNECT = NVME_FABRICS | 0x01,
	NVME_OP_UNKNOWN = 0x400,
};

/* The Controller Configuration property. */
#define NVME_CC_OFFSET		0x14
#define NVME_CC_ENABLE		0x0001
#define NVME_CC_SHUTDOWN	0xc000

/* A status, as Linux logs it: without the phase bit. */
#define NVME_STATUS_CODE	0x07ff
#define NVME_DO_NOT_RETRY	0x4000
#define NVME_INTERNAL_ERROR	0x006
#define NVME_NEVER_SENT		0x370
#define NVME_CANCELLED		0x371

/* What both ends log of a command. */
struct nvme_capsule {
	u64 slba;
	u32 blocks;			/* with @slba; 0 if the command names no range */
	u32 nsid;
	u16 op;				/* enum nvme_op, or any other */
	u16 qid, cid;
};

/* The kernel's names for the operations. */
extern const struct symbol nvme_opcodes[];

/* These never return NULL, and what they return lasts: "READ"; "ANA_INACCESSIBLE (0x2302)". */
const char *nvme_op_name(unsigned int op);
const char *nvme_status_name(unsigned int status);

enum block_op nvme_block_op(unsigned int op);
enum nvme_op nvme_op_of_block(enum block_op op);

static inline bool nvme_is_io(unsigned int op)
{
	return !(op & (NVME_ADMIN | NVME_FABRICS));
}

static inline bool nvme_has_range(unsigned int op)
{
	return op == NVME_READ || op == NVME_WRITE || op == NVME_WRITE_ZEROES;
}

/* The command did not fail, but this path to it did, so the host tries again. */
static inline bool nvme_is_path_error(unsigned int status)
{
	return (status & 0x700) == 0x300;
}

/* The target says that the namespace is to be reached through another path. */
static inline bool nvme_is_ana_error(unsigned int status)
{
	return (status & NVME_STATUS_CODE) >= 0x301 && (status & NVME_STATUS_CODE) <= 0x303;
}

/* Both ends derive this alike. */
static inline u64 nvme_wire_key(const struct nvme_capsule *capsule)
{
	u64 ids = key_pair(capsule->nsid, (u32)capsule->qid << 16 | capsule->cid);

	return hash64(hash64(ids) + capsule->slba) + key_pair(capsule->blocks, capsule->op);
}

#endif

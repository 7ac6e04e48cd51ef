// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>

#include "protocol/nvme/stores/wire.h"

#define IO(name, code)		{ "nvme_cmd_" name, code }
#define ADMIN(name, code)	{ "nvme_admin_" name, NVME_ADMIN | (code) }
#define FABRICS(name, code)	{ "nvme_fabrics_type_" name, NVME_FABRICS | (code) }

const struct symbol nvme_opcodes[] = {
	IO("read", 0x02), IO("write", 0x01), IO("flush", 0x00), IO("write_uncor", 0x04),
	IO("compare", 0x05), IO("write_zeroes", 0x08), IO("dsm", 0x09), IO("verify", 0x0c),
	IO("resv_register", 0x0d), IO("resv_report", 0x0e), IO("resv_acquire", 0x11),
	IO("io_mgmt_recv", 0x12), IO("resv_release", 0x15), IO("zone_mgmt_send", 0x79),
	IO("zone_mgmt_recv", 0x7a), IO("zone_append", 0x7d),
	ADMIN("delete_sq", 0x00), ADMIN("create_sq", 0x01), ADMIN("get_log_page", 0x02),
	ADMIN("delete_cq", 0x04), ADMIN("create_cq", 0x05), ADMIN("identify", 0x06),
	ADMIN("abort_cmd", 0x08), ADMIN("set_features", 0x09), ADMIN("get_features", 0x0a),
	ADMIN("async_event", 0x0c), ADMIN("ns_mgmt", 0x0d), ADMIN("activate_fw", 0x10),
	ADMIN("download_fw", 0x11), ADMIN("dev_self_test", 0x14), ADMIN("ns_attach", 0x15),
	ADMIN("keep_alive", 0x18), ADMIN("directive_send", 0x19), ADMIN("directive_recv", 0x1a),
	ADMIN("virtual_mgmt", 0x1c), ADMIN("nvme_mi_send", 0x1d), ADMIN("nvme_mi_recv", 0x1e),
	ADMIN("dbbuf", 0x7c), ADMIN("format_nvm", 0x80), ADMIN("security_send", 0x81),
	ADMIN("security_recv", 0x82), ADMIN("sanitize_nvm", 0x84), ADMIN("get_lba_status", 0x86),
	FABRICS("property_set", 0x00), FABRICS("connect", 0x01), FABRICS("property_get", 0x04),
	FABRICS("auth_send", 0x05), FABRICS("auth_receive", 0x06),
	{}
};

/* Those that are met on a fabric. */
static const struct symbol statuses[] = {
	{ "INVALID_OPCODE", 0x001 }, { "INVALID_FIELD", 0x002 }, { "DATA_XFER_ERROR", 0x004 },
	{ "INTERNAL", NVME_INTERNAL_ERROR }, { "ABORT_REQ", 0x007 }, { "ABORT_QUEUE", 0x008 },
	{ "INVALID_NS", 0x00b }, { "CMD_SEQ_ERROR", 0x00c }, { "SGL_INVALID_DATA", 0x00f },
	{ "SGL_INVALID_TYPE", 0x011 }, { "SGL_INVALID_OFFSET", 0x016 },
	{ "KA_TIMEOUT_EXPIRED", 0x019 }, { "NS_WRITE_PROTECTED", 0x020 },
	{ "CMD_INTERRUPTED", 0x021 }, { "TRANSIENT_TR_ERR", 0x022 }, { "LBA_RANGE", 0x080 },
	{ "CAP_EXCEEDED", 0x081 }, { "NS_NOT_READY", 0x082 }, { "RESERVATION_CONFLICT", 0x083 },
	{ "INVALID_LOG_PAGE", 0x109 }, { "WRITE_FAULT", 0x280 }, { "READ_ERROR", 0x281 },
	{ "GUARD_CHECK", 0x282 }, { "APPTAG_CHECK", 0x283 }, { "REFTAG_CHECK", 0x284 },
	{ "COMPARE_FAILED", 0x285 }, { "ACCESS_DENIED", 0x286 }, { "INTERNAL_PATH_ERROR", 0x300 },
	{ "ANA_PERSISTENT_LOSS", 0x301 }, { "ANA_INACCESSIBLE", 0x302 },
	{ "ANA_TRANSITION", 0x303 }, { "CTRL_PATH_ERROR", 0x360 },
	{ "HOST_PATH_ERROR", NVME_NEVER_SENT }, { "HOST_ABORTED_CMD", NVME_CANCELLED },
	{}
};

static const char *spell_op(unsigned int op)
{
	const char *name = symbol_name(nvme_opcodes, op);
	char text[32];

	if (op == NVME_DISCARD || op >= NVME_OP_UNKNOWN)
		return op == NVME_DISCARD ? "DISCARD" : "UNKNOWN";
	if (name)
		snprintf(text, sizeof(text), "%s",
			 name + strlen(op & NVME_FABRICS ? "nvme_fabrics_type_" :
				       op & NVME_ADMIN ? "nvme_admin_" : "nvme_cmd_"));
	else
		snprintf(text, sizeof(text), "%s_%02x",
			 op & NVME_FABRICS ? "fabrics" : op & NVME_ADMIN ? "admin" : "io", op & 0xff);
	for (char *at = text; *at; at++)
		*at = (char)toupper((u8)*at);
	return intern_string(text);
}

const char *nvme_op_name(unsigned int op)
{
	static const char *names[NVME_OP_UNKNOWN + 1];

	op = min64(op, NVME_OP_UNKNOWN);
	if (!names[op])
		names[op] = spell_op(op);
	return names[op];
}

const char *nvme_status_name(unsigned int status)
{
	const char *name = symbol_name(statuses, status & NVME_STATUS_CODE);
	char text[64];

	snprintf(text, sizeof(text), "%s (0x%x)", name ? name : "NVMe status", status);
	return intern_string(text);
}

static const enum nvme_op block_ops[BLOCK_OTHER + 1] = {
	[BLOCK_READ] = NVME_READ,
	[BLOCK_WRITE] = NVME_WRITE,
	[BLOCK_FLUSH] = NVME_FLUSH,
	[BLOCK_DISCARD] = NVME_DISCARD,
	[BLOCK_SECURE_ERASE] = NVME_OP_UNKNOWN,
	[BLOCK_WRITE_ZEROES] = NVME_WRITE_ZEROES,
	[BLOCK_OTHER] = NVME_OP_UNKNOWN,
};

enum nvme_op nvme_op_of_block(enum block_op op)
{
	return block_ops[op];
}

enum block_op nvme_block_op(unsigned int op)
{
	enum block_op block_op = 0;

	while (block_op < BLOCK_OTHER && block_ops[block_op] != op)
		block_op++;
	return block_op;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * mlx5 prints the 64 bytes of a failed completion in four rows, as bytes or as
 * words of four. The last row has all that matters (struct mlx5_err_cqe):
 *
 *	00000030: 00 00 00 00 00 00 88 13 08 00 02 4c 11 05 3a d2
 *
 * Byte 7 is the syndrome, here a remote access error. Byte 8 is the opcode, an RDMA
 * Write, and the next three are the QP, 0x24c. The top half of the last byte is 13
 * for the send queue, and 14 for the receive queue.
 */
#include "input/event.h"
#include "input/text/chars.h"
#include "protocol/log/lines.h"

#define ROW_BYTES	16
#define SEND_FAILED	13
#define RECEIVE_FAILED	14

static const struct symbol opcodes[] = {
	{ "Send with Invalidate", 0x01 }, { "RDMA Write", 0x08 },
	{ "RDMA Write with Immediate", 0x09 }, { "Send", 0x0a }, { "Send with Immediate", 0x0b },
	{ "RDMA Read", 0x10 }, { "Compare and Swap", 0x11 }, { "Fetch and Add", 0x12 },
	{ "memory registration or invalidation", 0x25 }, {}
};

s64 mlx5_status(unsigned int syndrome)
{
	static const u8 statuses[] = {
		[0x01] = 1, [0x02] = 2, [0x04] = 4, [0x05] = 5, [0x06] = 6, [0x10] = 7, [0x11] = 8,
		[0x12] = 9, [0x13] = 10, [0x14] = 11, [0x15] = 12, [0x16] = 13, [0x22] = 16,
	};

	return syndrome < ARRAY_SIZE(statuses) && statuses[syndrome] ? statuses[syndrome] : UNKNOWN;
}

/* Reads the last 32 digits of @line, backwards. */
static bool read_row(const char *line, u8 row[ROW_BYTES])
{
	const char *at = line + strlen(line);

	for (int i = ROW_BYTES; i--; at -= 2) {
		while (at > line && at[-1] == ' ')
			at--;
		if (at - line < 2 || hex_value(at[-2]) >= 16 || hex_value(at[-1]) >= 16)
			return false;
		row[i] = hex_value(at[-2]) << 4 | hex_value(at[-1]);
	}
	return at == line || !is_word(at[-1]);
}

bool log_parse_cqe(const char *line, struct log_message *message)
{
	u8 row[ROW_BYTES];
	unsigned int queue;

	if (!read_row(line, row))
		return false;
	queue = row[15] >> 4;
	if ((queue != SEND_FAILED && queue != RECEIVE_FAILED) || !known(mlx5_status(row[7])))
		return false;
	message->status = mlx5_status(row[7]);
	message->work = queue == RECEIVE_FAILED ? "Receive" : symbol_name(opcodes, row[8]);
	message->qp = row[9] << 16 | row[10] << 8 | row[11];
	return true;
}

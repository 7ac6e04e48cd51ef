/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMATRACE_INPUT_CTF_PACKET_H
#define RDMATRACE_INPUT_CTF_PACKET_H

#include "lib/base.h"

#define PACKET_MAGIC	0xc1fc1fc1
/* In the number of a stream that the recorder adds, to mark what a blocked buffer lost. */
#define BLOCKED_STREAM	BIT(32)

/* How every packet of LTTng 2.8 and later starts. */
struct packet_header {
	u32 magic;
	u8 uuid[16];
	u32 stream_class;
	u64 stream;
	u64 begin_time;
	u64 end_time;
	u64 content_bits;
	u64 packet_bits;
	u64 sequence;
};

#endif

// SPDX-License-Identifier: GPL-2.0
#include "protocol/nvme/nvme.h"

const struct protocol_advice nvme_advice = { {
	[ADVICE_CONNECT_REJECTED] =
		"on the target, check in /sys/kernel/config/nvmet that a port with this address links the subsystem's NQN, and that allowed_hosts has this host's",
	[ADVICE_LOCAL_REQUEST] =
		"find out why that process changed /sys/kernel/config/nvmet; disconnect the hosts before a port or a subsystem is removed",
	[ADVICE_REQUEST_DROPPED] = "read the target's dmesg, and compare both ends' inline data sizes",
	[ADVICE_IO_ERRORS] =
		"read the target's dmesg for errors of the namespace's backing device, and \"nvme error-log\" on the host",
	[ADVICE_SLOW_REMOTE] =
		"record the target too (-e nvmet -e block): the host alone cannot tell the network from the target",
	[ADVICE_COMMAND_TIMEOUT] =
		"if the target's adapter acknowledged it, record the target too: its disk or a large transfer may be stuck; otherwise check the network; the limit is the disk's queue/io_timeout",
	[ADVICE_DISK_TIMEOUT] =
		"check that disk on the target (iostat -x, dmesg); the host's limit is queue/io_timeout, from nvme_core.io_timeout",
	[ADVICE_KEEP_ALIVE] =
		"check the link, and that the peer was running; the limit is nvme connect's --keep-alive-tmo",
} };

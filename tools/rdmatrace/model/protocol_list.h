/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One row for each protocol: its id, and the descriptor in its folder.
 * Whoever includes this defines PROTOCOL() first.
 */
PROTOCOL(PROTOCOL_NFS, nfs_info)
PROTOCOL(PROTOCOL_RNBD, rnbd_info)
PROTOCOL(PROTOCOL_VERBS, verbs_info)
PROTOCOL(PROTOCOL_FABRIC, fabric_info)
PROTOCOL(PROTOCOL_NVME, nvme_info)
/* Last, since it speaks only if no other protocol has. */
PROTOCOL(PROTOCOL_CM, cm_info)

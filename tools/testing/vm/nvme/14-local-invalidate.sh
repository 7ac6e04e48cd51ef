# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# A command that the target refuses to parse leaves its MR to the host. Without multipath
# the host knows nothing of ANA, and tries six times.

guest() {
	prepare multipath=N
	serve
	record
	attach
	ana inaccessible
	sleep 1
	mark refused
	refute read_blocks "$device" 1
	mark post
	inject host refuse-inv
	read_blocks "$device" 1 &
	wait_for 60 nvme_is "$ctrl" connecting
	ana optimized
	wait $!
	end
}

verify() {
	judge <<'EOT'
tries = commands(phase(events, "refused"), "nvme")
same(len(tries), 6, "tries")
for host in tries:
    assert HOST_STEPS.fullmatch(host.steps), host.steps
    same((host["response"].nvme_status & 0x7ff, host["response"].inv_rkey), (0x302, 0), "response")
    same((host["local_inv"].rkey, host["local_inv_done"].status), (host["reg"].rkey, "SUCCESS"), "MR")
post = phase(events, "post")
same(post.one("nvme_rdma_post_failed").get("op", "error"), ("LOCAL_INV", -12), "post")
same(reasons(post, "nvme_rdma_recovery"), ["POST_FAILED"], "recovery")
EOT
}

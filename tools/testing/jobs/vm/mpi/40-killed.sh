# SPDX-License-Identifier: GPL-2.0
# Rank 2 is killed half way.

guest() {
	run_job killed
}

verify() {
	expect_findings '["connection_lost/peer_closed"]'
	expect_said "$(rank2) was killed by signal 9"
}

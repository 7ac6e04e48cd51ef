# SPDX-License-Identifier: GPL-2.0
# Rank 2 stops half way.

guest() {
	run_job hung
}

verify() {
	expect_findings '["waiting_on_peer/hung"]'
	expect_said "$(rank2) neither posts nor polls, and 3 ranks"
}

# SPDX-License-Identifier: GPL-2.0
# Rank 2 is 200 ms late at every step.

guest() {
	run_job late
}

verify() {
	expect_findings '["waiting_on_peer/straggler"]'
	expect_said "$(rank2)"
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Every packet is dropped under a call that has no MR: soft-RoCE names the error only then.

guest() {
	local failures writer

	begin
	failures=$(counter rxe1 hw_counters/retry_exceeded_err)
	wire loss 100%
	write_blocks /run/nfs/1 1 512 &
	writer=$!
	wait_for 120 counter_above rxe1 hw_counters/retry_exceeded_err "$failures"
	wire
	wait $writer
	end
}

verify() {
	diagnose "$VIEWS client" connection_lost port_errors
	finds_once "$VIEWS client" connection_lost \
		'.cause == "completion_error" and .recovered and (.summary | contains("RETRY_EXC_ERR"))'
}

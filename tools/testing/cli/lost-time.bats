#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The rules of the diagnosis, each with a trace on either side of it.

load ../output/common

verdicts() {
	"$ROOT/tools/testing/streams/check-verdicts" "$1"
}

@test "normal is kept for each server, mount, path and process" {
	verdicts 'what is normal'
}

@test "a queue that drains at full speed is no fault" {
	verdicts 'load'
}

@test "a load that makes others wait is named" {
	verdicts 'crowding'
}

@test "threads, credits and slots are blamed only where more would help" {
	verdicts 'limits'
}

@test "rare, periodic and growing delays add up, and jitter does not" {
	verdicts 'shapes in time'
}

@test "a finding names its party, direction and victims" {
	verdicts 'blame'
}

@test "a block server's waits are put down to its disk or its link" {
	verdicts 'disks'
}

@test "a host that did not run is not a bad switch" {
	verdicts 'stalled hosts'
}

@test "port counters and states are evidence" {
	verdicts 'ports'
}

@test "refusals and try-again replies count once they do harm" {
	verdicts 'replies'
}

@test "like losses are one finding, and follow their cause" {
	verdicts 'outages'
}

@test "each threshold moves its verdict" {
	verdicts 'thresholds'
}

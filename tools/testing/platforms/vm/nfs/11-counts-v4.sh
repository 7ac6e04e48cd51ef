# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

guest() {
	count_workload 4.2
}

verify() {
	verify_counts
}

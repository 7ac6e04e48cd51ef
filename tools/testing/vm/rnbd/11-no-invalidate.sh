# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The same with always_invalidate off. Nothing is signalled unless that is asked for.

guest() {
	fresh_modules "$MODULES" always_invalidate=N
	run_operations
}

verify() {
	verify_operations --no-invalidate
	refute_grep '_reg_(done|skipped):' trace.txt
	assert_event 'rtrs_clt_path_open always_invalidate=0' 1
	assert_event 'rtrs_srv_path_open always_invalidate=0' 1
}

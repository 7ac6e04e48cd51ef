# SPDX-License-Identifier: GPL-2.0
# Every message is matched to its receive, also between the hosts.

guest() {
	run_job healthy
}

verify() {
	expect_findings '[]'
	expect_completed fabric TSEND 48
	expect_completed fabric TRECV 48
	rm -f page.html
	rdmatrace export --format html -o page.html trace
	assert_eq "$(grep -o 'title="[0-9] to [0-9]: 48.0 KiB' page.html | cut -c8-13 | paste -sd,)" \
		'0 to 1,1 to 2,2 to 3,3 to 0'
}

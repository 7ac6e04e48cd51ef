# SPDX-License-Identifier: GPL-2.0
# The two ends of a pingpong as ranks of a job: QPs, connected endpoints and address vectors
# must each pair them, with every byte counted once.

guest() {
	local pair=$TOP/tools/testing/probes/pair program

	fit_rxm
	use_library
	for program in "verbs:ibv_rc_pingpong -d rxe0 -g 1 -n 32 -s 1024" \
		"msg:fi_pingpong -p verbs -e msg -I 32 -S 1024" \
		"rdm:fi_pingpong -p verbs -e rdm -I 32 -S 1024"; do
		# shellcheck disable=SC2086
		rdmatrace record --fabric -o "/run/${program%%:*}" -- "$pair" \
			env PMI_RANK=0 ${program#*:} -- env PMI_RANK=1 ${program#*:} "$ADDR"
		cp -r "/run/${program%%:*}" .
	done
}

verify() {
	local trace

	for trace in verbs msg rdm; do
		rdmatrace export --format html -o page.html $trace
		assert_eq "$(grep -o 'title="[01] to [01]: 32.0 KiB' page.html | cut -c8-13 | xargs)" \
			"0 to 1 1 to 0" "the pairs of $trace"
		rm page.html
	done
}

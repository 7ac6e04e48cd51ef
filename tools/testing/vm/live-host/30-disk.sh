# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The flight recorder keeps to its limits, and a full disk costs no earlier file.

# save NAME COUNT: have it save, and wait until it has tried COUNT times in all.
save() {
	kill -USR1 "${PID[$1]}"
	await_lines "$2" 'wrote|is lost' "$1.err"
}

guest() {
	local size

	serve
	nfs_mount 3
	mkdir /run/small
	mount -t tmpfs -o size=3m tmpfs /run/small
	echo mine >/run/small/flight-notes.dat
	start kept record --trigger error --after 0 --keep 2 -o /run/small
	read_blocks 20
	save kept 1
	save kept 2
	save kept 3
	sha256sum /run/small/flight-* >before

	refute cp /dev/zero /run/small/filler
	save kept 4
	sha256sum /run/small/flight-* >full
	rm /run/small/filler
	save kept 5
	refute stop kept
	ls -A /run/small >after

	# Room for the newer of the two and a small new one.
	size=$(stat -c %s /run/small/flight-0004-*)
	start budget record --trigger error --after 0 --count 1 --disk-budget $((2 * size)) -o /run/small
	stop budget USR1
	ls -A /run/small >budgeted

	# Little more is left than what it keeps free.
	head -c $((($(df --output=avail /run/small | tail -n1) - 1400) * 1024)) /dev/zero >/run/small/filler
	start filling record -o /run/small/trace.dat
	until grep -q 'stopping early' filling.err; do
		read_blocks 500
	done
	status filled wait "${PID[filling]}"
	mv /run/small/trace.dat filling.dat
	rm /run/small/filler

	# Another program takes the room that was meant for finishing the file.
	start full record -o /run/small/trace.dat
	read_blocks 20
	wait_for 120 has_reads /run/small/trace.dat 20
	kill -STOP "${PID[full]}"
	refute cp /dev/zero /run/small/filler
	kill -CONT "${PID[full]}"
	status fulled wait "${PID[full]}"
	mv /run/small/trace.dat full.dat
	umount /run/small /run/nfs
}

# names FILE: the numbers of the files that it lists.
names() {
	sed -E 's/.*flight-([^-.]+).*/\1/' "$1" | xargs
}

verify() {
	assert_eq "$(names before)" "0002 0003 notes"
	diff before full
	assert_grep 'No space left on device' kept.err
	assert_eq "$(names after)" "0003 0004 notes"
	assert_eq "$(names budgeted)" "0004 0005 notes"

	assert_grep '^status 2$' filled
	assert_partial filling.dat 'the disk was nearly full'
	trace-cmd report filling.dat >/dev/null
	assert_ge "$(query filling.json 'ops["READ"]["completed"]')" 100 "READs saved from a full disk"

	assert_grep '^status 2$' fulled
	assert_grep 'trace.dat has the events so far' full.err
	assert_partial full.dat 'ran out of disk'
	assert_eq "$(query full.json 'ops["READ"]["completed"]')" 20 "READs before the disk filled"
}

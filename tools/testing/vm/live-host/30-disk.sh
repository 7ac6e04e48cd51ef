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

	start filling record -o /run/small/trace.dat
	until grep -q 'stopping early' filling.err; do
		read_blocks 500
	done
	status filled wait "${PID[filling]}"
	cp /run/small/trace.dat filling.dat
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
	summarise filling.dat
	assert_ge "$(query filling.json 'ops["READ"]["completed"]')" 100 "READs saved from a full disk"
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# No file is replaced unasked, the command's status is passed on, and losses are told.

guest() {
	serve
	nfs_mount 3
	mkdir /run/files
	echo precious >/run/files/old.dat
	status exists rdmatrace record -o /run/files/old.dat true
	status device rdmatrace record -f -o /dev/null true
	status folder rdmatrace record -o /run/files/none/new.dat true
	status raced rdmatrace record -o /run/files/new.dat install /run/files/{old,new}.dat
	# Once the journal has a second's events, to write over it loses them.
	# shellcheck disable=SC2016
	status overwritten rdmatrace record -o /run/files/over.dat bash -c '
		size=$(stat -c %s "$0")
		while [ "$(stat -c %s "$0")" = "$size" ]; do sleep 0.1; done
		sleep 0.2; echo precious >"$0"' /run/files/over.dat
	assert_eq "$(head -qn1 /run/files/{old,new,over}.dat | xargs)" 'precious precious precious'
	cp /run/files/over.dat.1 over.dat
	status forced rdmatrace record -f -o /run/files/old.dat sh -c 'exit 7'
	status timed rdmatrace record -f -o /run/files/timed.dat -d 200ms sleep 1000
	stat -c '%a %n' /run/files/* >listing

	# A recorder that is stopped cannot keep up with any load.
	start lossy record --buffer-size 16K -o lossy.dat
	kill -STOP "${PID[lossy]}"
	read_blocks 300
	kill -CONT "${PID[lossy]}"
	stop lossy
	umount /run/nfs
}

verify() {
	assert_status exists 2 'old.dat exists.*--force'
	assert_status device 2 'not a regular file'
	assert_status folder 2 'cannot write in /run/files/none: No such file'
	assert_status raced 0 'wrote /run/files/new.dat.1:'
	assert_status overwritten 2 'wrote /run/files/over.dat.1:'
	status over.report rdmatrace report over.dat >/dev/null
	assert_status over.report 2 'wrote over the start.*partial'
	refute_grep 'old.dat.1' listing
	assert_status forced 7 'wrote /run/files/old.dat:'
	assert_status timed 0 'wrote /run/files/timed.dat:'
	assert_grep '^600 /run/files/old.dat$' listing
	assert_grep 'wrote lossy.dat: .* at least [0-9,]+ events lost' lossy.err
}

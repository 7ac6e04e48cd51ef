# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Whatever is missing is named. The flight recorder waits for a driver instead.

guest() {
	local command

	for command in record top; do
		status $command-modules rdmatrace $command
		status $command-root setpriv --reuid 65534 rdmatrace $command
		status $command-tracefs unshare -m sh -c \
			"umount $TRACEFS; umount -l /sys/kernel/debug; exec rdmatrace $command"
	done
	ls "$TRACEFS/instances" >instances

	start early record --trigger error --after 0 --count 1 -o /run/early
	serve
	wait_for 60 grep -q '^rpcrdma:' "$TRACEFS/instances/rdmatrace-${PID[early]}/set_event"
	nfs_mount 3
	read_blocks 20
	stop early USR1
	cp /run/early/flight-0001-*-manual.dat early.dat
	umount /run/nfs
}

verify() {
	local command

	for command in record top; do
		assert_status $command-modules 2 'modprobe rpcrdma'
		assert_status $command-root 2 'needs root'
		assert_status $command-tracefs 2 'mount -t tracefs'
	done
	refute_grep . instances
	refute test -e trace.dat

	summarise early.dat
	assert_eq "$(query early.json 'ops["READ"]["completed"]')" 20 "READs of a driver that came late"
}

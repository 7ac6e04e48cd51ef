# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each restart of the server gives a file with its lead-up; a clean unmount gives none.

guest() {
	local build round

	for build in stock ours; do
		nfs_reload $build
		nfs_mount 3
		start $build record --trigger disconnect --after 2s -o /run/$build-restarts
		for round in 1 2; do
			read_blocks 50
			# Gone within moments, and still to be named as the cause.
			rpc.nfsd 0
			nfsd_start
			await_lines $round wrote $build.err
		done
		read_blocks 1
		umount /run/nfs
		stop $build
		cp -r /run/$build-restarts $build
	done
}

verify() {
	local build round

	for build in stock ours; do
		assert_eq "$(find $build -type f | wc -l)" 2 "files saved"
		assert_eq "$(count 'triggered by disconnect' $build.err)" 2 "triggers"
		assert_ge "$(count 'connection_lost: .*rpc.nfsd' $build.out)" 2 "losses diagnosed"
		for round in 1 2; do
			cp $build/flight-000$round-*-disconnect.dat $build$round.dat
			summarise $build$round.dat
			assert_ge "$(query $build$round.json 'ops["READ"]["completed"]')" 50 "READs in the lead-up"
			assert_eq "$(query $build$round.json '"connection_lost" in kinds')" True
		done
	done
}

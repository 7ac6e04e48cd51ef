# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A WRITE that never returns fires the latency trigger, once. The ring has turned
# by then, and the file must still have the lead-up, the facts and no false alarm.

guest() {
	local build

	for build in stock ours; do
		nfs_reload $build
		freezable_mount
		start $build record --trigger latency=4s --after 0 --ring-size 256K -o /run/$build
		read_blocks 600 /run/disk/data
		begin_stall
		await_lines 1 wrote $build.err
		end_stall
		stop $build
		cp -r /run/$build .
		umount /run/disk
	done
}

verify() {
	local build files

	for build in stock ours; do
		files=("$build"/*)
		assert_eq "${#files[@]}" 1 "files saved"
		assert_grep 'triggered by latency: WRITE .* is unanswered after' $build.err
		assert_grep 'unanswered' <(tail -n +2 $build.out)

		cp "${files[0]}" $build.dat
		summarise $build.dat
		assert_eq "$(query $build.json 'ops["WRITE"]["pending"], d["requests"]["pending"]')" "(1, 1)"
		assert_ge "$(query $build.json 'ops["READ"]["completed"]')" 50 "READs in the lead-up"
		assert_le "$(query $build.json 'ops["READ"]["completed"]')" 599 "READs in a ring that turned"
		assert_eq "$(query $build.json 'd["loss"]["gaps"], "unanswered" in kinds')" "(0, True)"
		assert_eq "$(query $build.json 'facts["kernel"]')" "$RELEASE"
		assert_grep 'trigger.*latency: WRITE' $build.txt
		trace-cmd report $build.dat >/dev/null
	done
}

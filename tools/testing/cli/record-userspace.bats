#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# rdmatrace record --verbs and --fabric: the private daemon, and what can go wrong.

set -o pipefail

setup() {
	TOP=$(realpath "$BATS_TEST_DIRNAME/../../..")
	# shellcheck source=tools/testing/lib/assert.sh
	. "$TOP/tools/testing/lib/assert.sh"
	# shellcheck source=tools/testing/probes/lib.sh
	. "$TOP/tools/testing/probes/lib.sh"
	RDMATRACE=$TOP/build/bin/rdmatrace
	# Short enough for the daemon's sockets, and open to another user.
	work=$(mktemp -d /tmp/rdmatrace-test.XXXXXX)
	chmod 777 "$work"
	export TMPDIR=$work
	cd "$work" || return
}

teardown() {
	rm -rf "$work"
}

no_daemon() {
	! pgrep -f "$work/rdmatrace\." >/dev/null
}

assert_clean() {
	assert no_daemon
	refute compgen -G "$work/rdmatrace.*"
}

install_in() {
	make -s -C "$TOP" -o probes PREFIX="$1" install-probes
	install -D "$RDMATRACE" "$1/bin/rdmatrace"
}

@test "the program's status is passed on, and it is said that nothing was traced" {
	run "$RDMATRACE" record --verbs -o trace -- sh -c 'exit 7'
	assert_eq "$status" 7
	[[ $output == *'nothing was traced'* ]]
	assert_clean
}

@test "an installed copy works for a user who is not root, and can be removed" {
	install_in "$work/prefix"
	cp -r "$PROGRAMS/mock_cases" "$PROGRAMS/mock" .
	[ "$(id -u)" != 0 ] || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	"${as_user[@]}" prefix/bin/rdmatrace record --verbs -o trace -- ./mock_cases plain 2>errors
	refute_grep 'nothing was traced' errors
	decode trace
	expect 10 post_send
	assert_clean
	make -s -C "$TOP" PREFIX="$work/prefix" uninstall-probes
	refute test -e prefix/lib/rdmatrace
}

@test "two recordings at once do not see each other's programs" {
	# shellcheck disable=SC2016
	"$RDMATRACE" record --verbs -o outer -- sh -ec \
		'"$1" record --verbs -o trace -- "$2" plain; "$2" direct-verbs' - "$RDMATRACE" "$PROGRAMS/mock_cases"
	decode trace
	expect 1 process_start
	expect 1 qp_create
	decode outer
	expect 1 process_start
	expect 0 qp_create
}

@test "the user's own preloads, hooks and provider path are kept" {
	LD_PRELOAD=libm.so.6 FI_HOOK=noop FI_PROVIDER_PATH=/opt/mine \
		"$RDMATRACE" record --fabric -o trace -- env >output
	assert_eq "$(printed LD_PRELOAD)" "libm.so.6:$PROBES"
	assert_eq "$(printed FI_HOOK)" 'noop;rdmatrace'
	assert_eq "$(printed FI_PROVIDER_PATH)" "/opt/mine:${PROBES%/*}"
}

@test "libfabric's own provider folder stays on its search path" {
	mkdir -p lib/libfabric
	touch lib/libfabric.so.1
	LD_LIBRARY_PATH=$work/lib "$RDMATRACE" record --fabric -o trace -- env >output
	assert_eq "$(printed FI_PROVIDER_PATH)" "$work/lib/libfabric:${PROBES%/*}"
}

@test "so do the providers of the library path, and those of a copy that RPATH finds" {
	mkdir -p own/libfabric extra
	touch extra/libcxi-fi.so
	gcc -shared -o own/libfabric.so.1 -Wl,-soname,libfabric.so.1 -xc /dev/null
	gcc -o program -xc - -xnone -Wl,--no-as-needed,-rpath,"$work/own" own/libfabric.so.1 \
		<<<'int system(const char *); int main(void) { return system("env"); }'
	LD_LIBRARY_PATH=$work/extra "$RDMATRACE" record --fabric -o trace -- ./program >output
	assert_eq "$(printed FI_PROVIDER_PATH)" "$work/extra:$work/own/libfabric:${PROBES%/*}"
}

@test "an LTTng that would write CTF 2 is asked for 1.8, and a trace in CTF 2 is named as that" {
	mkdir bin two
	cat >bin/lttng <<-END
		#!/bin/bash
		echo "\$*" >>$work/calls
		[[ \$* != *--version ]] || exec echo 'lttng (LTTng Trace Control) 2.16.0'
		exec $(command -v lttng) \${*/--trace-format=ctf-1.8}
	END
	chmod +x bin/lttng
	PATH=$work/bin:$PATH "$RDMATRACE" record --verbs -o trace -- true
	assert_grep 'create .*--trace-format=ctf-1.8' calls
	printf '\036{"type": "preamble", "version": 2}\n\036{"type": "no such fragment"}\n' >two/metadata
	run "$RDMATRACE" report two
	[[ $status == 2 && $output == *'CTF 2, which needs libbabeltrace2 2.1'* ]]
}

# rank VARIABLES COMMAND: as a launcher would start it. It goes on once all three have started.
rank() {
	# shellcheck disable=SC2016,SC2086
	env $1 "$RDMATRACE" record --verbs -o trace -- sh -c \
		'echo "$LTTNG_HOME" >>homes; until [ "$(wc -l <homes)" = 3 ]; do sleep 0.1; done; '"$2" \
		- "$PROGRAMS/mock_cases"
}

@test "the ranks of srun and torchrun share a daemon and a folder, which a second run is refused" {
	for launcher in "SLURM_JOB_ID=77 SLURM_PROCID" "SLURM_PROCID=0 TORCHELASTIC_RUN_ID=77 RANK"; do
		rm -rf trace homes
		for number in 0 1 2; do
			# shellcheck disable=SC2016
			rank "$launcher=$number" '"$1" plain' &
		done
		wait
		assert_eq "$(sort -u homes | wc -l)" 1
		assert_eq "$(ls trace)" "$(uname -n)"
		decode trace
		expect 30 post_send
		expect 3 program_end status=0 stopped=0
		assert_eq "$(reported '[.ranks[] | .rank, .job]')" '[0,"77",1,"77",2,"77"]'
		assert_clean
	done
	run rank SLURM_PROCID=1 true
	[[ $status == 2 && $output == *'holds a trace already, of rank 1'* ]]
	run "$RDMATRACE" record --verbs -o trace -- true
	[[ $status == 2 && $output == *'holds a trace already'* ]]
}

@test "a job whose every recorder is killed is written out, with its end" {
	for number in 0 1 2; do
		# shellcheck disable=SC2016
		rank "PMI_RANK=$number" '"$1" plain; kill -KILL $PPID' &
	done
	wait
	for ((polls = 0; polls < 1000; polls++)); do
		compgen -G "$work/rdmatrace.*" >/dev/null || break
		sleep 0.1
	done
	assert_clean
	decode trace
	expect 30 post_send
	expect 1 recording_end
}

@test "a program killed in the middle of an event leaves all that can be read, and a gap" {
	run timeout -s KILL 100 "$RDMATRACE" record --verbs -o trace -- "$PROGRAMS/mock_cases" killed-in-event
	assert_eq "$status" 0
	assert_clean
	babeltrace2 trace >events 2>errors
	assert_eq "$(grep -c 'post_send.* wr_id = 0x1,' events)" 30
	# The rest of the unfinished packet is gone, and the packets after it are not.
	assert_ge "$(grep -c 'post_send.* wr_id = 0x2,' events)" 1000
	# From 2.15 on, LTTng repairs the packet by itself.
	[ "$(grep -c 'post_send.* wr_id = 0x2,' events)" != 5000 ] || return 0
	assert_grep 'discarded 1 packet between' errors
	assert_eq "$(reported '[.findings[] | select(.kind == "events_lost") | .cause]')" '["writer_killed"]'
	[[ $("$RDMATRACE" diagnose trace || true) != OK* ]]
}

@test "so does the save of a flight recorder" {
	# shellcheck disable=SC2016
	run timeout -s KILL 100 "$RDMATRACE" record --verbs --trigger error --after 0 -o trace -- \
		sh -c '"$0" killed-in-event; exit 3' "$PROGRAMS/mock_cases"
	[[ $status == 3 && $output != *'cannot tell'* ]]
	assert_clean
	babeltrace2 trace/save-1 >events 2>errors
	assert_eq "$(grep -c 'post_send.* wr_id = 0x1,' events)" 30
	[ "$(grep -c 'post_send.* wr_id = 0x2,' events)" != 5000 ] || return 0
	assert_eq "$(reported '[.findings[] | select(.kind == "events_lost") | .severity]')" '["warning"]'
	assert_grep 'discarded 1 packet between' errors
}

@test "the buffers that a killed recorder left are removed, and those in use are not" {
	left=$(mktemp -d /dev/shm/rdmatrace.XXXXXX) used=$(mktemp -d /dev/shm/rdmatrace.XXXXXX)
	exec {lock}<"$used"
	flock -s "$lock"
	touch "$left/rdma_0"
	touch -d '1 hour ago' "$left" "$used"
	"$RDMATRACE" record --verbs -o trace -- true
	refute test -e "$left"
	rmdir "$used"
}

@test "a flight recorder saves on a signal and on an error, a bounded ring, and else nothing" {
	flight() {
		rm -rf trace
		run "$RDMATRACE" record --verbs --trigger error --ring-size 256K -o trace -- \
			sh -c "$1" - "$PROGRAMS/mock_cases"
	}

	# shellcheck disable=SC2016
	flight '"$1" plain'
	[[ $status == 0 && $output == *'nothing was saved'* && -z $(ls trace) ]]
	# shellcheck disable=SC2016
	flight '"$1" plain; kill -USR1 $PPID; until [ -e trace/save-1/* ]; do sleep 0.1; done
		"$1" plain; exit 3'
	[[ $status == 3 && $output == *'signal: saved '*'error: saved '* ]]
	decode trace/save-1
	expect 10 post_send
	# The second save repeats the first, which is passed over.
	assert_eq "$(reported '[.partial, .requests.pending]')" '[false,20]'

	# shellcheck disable=SC2016
	flight 'for _ in 1 2 3 4 5; do "$1" rewrite; done; exit 3'
	assert_le "$(du -sk trace | cut -f1)" "$((400 + 32 * $(nproc --all)))"
	rm report.json
	assert_eq "$(reported '[.findings[] | select(.kind == "events_lost") | .severity]')" '["info"]'
	assert_clean
}

@test "if the recorder is killed, its daemon saves the trace and ends" {
	# shellcheck disable=SC2016
	run "$RDMATRACE" record --verbs -o trace -- sh -c '"$1" plain; kill -KILL $PPID' - "$PROGRAMS/mock_cases"
	assert_eq "$status" 137
	for ((polls = 0; polls < 1000; polls++)); do
		! no_daemon || break
		sleep 0.1
	done
	assert no_daemon
	decode trace
	expect 10 post_send
}

@test "what stops a recording is named, and the program is not run" {
	refused() {
		run "${@:2}" -- "$(type -P touch)" ran
		[[ $status == 2 && $output == *"$1"* && ! -e ran ]] || fail "status $status: $output"
		assert_clean
	}

	mkdir -p old/ust
	refused 'holds a trace already' "$RDMATRACE" record --verbs -o old
	touch file
	refused 'not a folder' "$RDMATRACE" record --verbs -o file
	refused 'install lttng-tools' env PATH=/nonexistent "$RDMATRACE" record --verbs -o trace
	install_in "$work/prefix"
	rm prefix/lib/rdmatrace/librdmatrace-lttng.so
	refused 'without LTTng' prefix/bin/rdmatrace record --verbs -o trace
	mv prefix 'a b'
	refused 'no space or colon' 'a b/bin/rdmatrace' record --verbs -o trace
	rm -r 'a b/lib'
	refused 'cannot find librdmatrace-probes.so' 'a b/bin/rdmatrace' record --verbs -o trace
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The static command, in a root that holds nothing else but a stand-in for /dev/null.
# shellcheck disable=SC2154

load ../output/common

# alone ARGUMENT...: run it with this folder as its root.
alone() {
	local as_root=()

	[ "$(id -u)" = 0 ] || as_root=(unshare --map-root-user)
	[ -e rdmatrace ] || { cp "$TOP/build/static/rdmatrace" .; install -D /dev/null dev/null; }
	TZ=UTC TMPDIR=/ "${as_root[@]}" "$(PATH=$PATH:/usr/sbin type -P chroot)" . /rdmatrace "$@"
}

@test "it reads kernel traces and logs as the ordinary build does" {
	cp "$TRACES"/{link-down.dat,nvme/two-paths-a.dat,logs/log-mlx5-cqe.txt} .
	zcat "$TRACES/healthy-v3.txt.gz" | sed 's/ dd-/ 𝒹é€-/' >text
	iconv -t UTF-16 text >utf16
	iconv -t UTF-32BE <(printf '\xef\xbb\xbf') text >utf32
	tar cJf logs.tar.xz log-mlx5-cqe.txt
	bzip2 -k text
	for file in *.dat log-* logs.tar.xz text.bz2; do
		diff <(alone report --json "$file") <(TZ=UTC rdmatrace report --json "$file")
	done
	alone requests --json text >plain
	grep -q '"𝒹é€"' plain
	alone requests --json utf16 | cmp - plain
	alone requests --json utf32 | cmp - plain
	id=$(alone requests --json link-down.dat | jq -rs '.[9].id')
	diff <(alone show "$id" link-down.dat) <(TZ=UTC rdmatrace show "$id" link-down.dat)
}

@test "it makes a bundle" {
	cp "$TRACES/retry-exceeded.dat" .
	alone bundle --redact -o ticket.tar.gz retry-exceeded.dat
	[ "$(completed ticket.tar.gz)" = "$(completed retry-exceeded.dat)" ]
}

@test "for CTF it says what to install" {
	cp -r "$TRACES/ctf/full-queue" .
	tar cf ctf.tar full-queue
	for file in full-queue ctf.tar; do
		run -2 alone report $file
		[[ $output == *"cannot read CTF; install the rdmatrace package"* ]]
	done
	run ! compgen -G 'rdmatrace.*'
}

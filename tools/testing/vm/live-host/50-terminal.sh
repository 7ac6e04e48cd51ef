# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# top in tmux: its keys, a slow request opened, resizing, and a closed terminal or pipe.

# shows NAME REGEX...: whether the screen, kept in NAME.screen, has them all.
shows() {
	local name=$1 regex

	shift
	tmux capture-pane -p >"$name.screen"
	for regex; do
		grep -qE -- "$regex" "$name.screen" || return
	done
}

# key KEY NAME REGEX...
key() {
	tmux send-keys "$1"
	wait_for 60 shows "${@:2}"
}

# resize COLUMNS LINES: the key bar must move to the new last line.
resize() {
	tmux resize-window -x "$1" -y "$2"
	wait_for 60 has_bar_on "$2"
}

has_bar_on() {
	shows "lines$1" '^rdmatrace top' && sed -n "$1p" "lines$1.screen" | grep -q '^q quit'
}

no_instances() {
	[ -z "$(ls "$TRACEFS/instances")" ]
}

guest() {
	local reader

	export LC_ALL=C.UTF-8
	serve
	nfs_mount 3
	freezable_mount
	tmux new-session -d -x 80 -y 24 'stty -g >tty.before; rdmatrace top; echo "status $?"; stty -g >tty.after; sleep 1000'
	while [ ! -e /run/enough ]; do read_blocks 20; sleep 0.2; done &
	reader=$!
	wait_for 60 shows overview '^#[0-9]+ 192.0.2.1 +up ' '^READ +[0-9]' '^nfs +[0-9]'
	begin_stall
	key l sorted 'by latency'
	touch /run/enough
	wait $reader
	resize 120 40
	resize 30 8
	tmux resize-window -x 3 -y 2
	resize 100 30
	wait_for 120 shows stalled '^unanswered '
	key Enter request 'WRITE' 'server_execute' '^q or Esc'
	key Escape back '^slow request'
	key f findings 'unanswered' '^Next '
	key q back '^slow request'
	key q quit '^status 0'
	assert no_instances

	tmux new-window 'rdmatrace top'
	wait_for 60 shows again '^STUCK since before top started: 1 request, the most on 192.0.2.1'
	rdmatrace record -d 1ms -o late.dat
	end_stall
	tmux kill-server
	wait_for 60 no_instances

	rdmatrace top -i 100ms | head -n 1 >piped
	assert no_instances
	umount /run/disk /run/nfs
}

verify() {
	summarise late.dat
	assert_eq "$(query late.json 'facts["in flight at start"]')" "1 on 192.0.2.1"
	cmp tty.before tty.after
	assert_grep '^[0-9a-f-]+ +WRITE .* pending +server_execute' stalled.screen
	assert_grep '^rdmatrace top +20[0-9-]+ [0-9:]+ +NFS \(stock\)$' piped
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The server recalls a delegation while the client's callback threads are frozen.
# Dropping packets would not do: the recall's Send would fail, and end the connection.

FREEZER=/run/freezer

callback_state_is() {
	grep -qE "^callback state: ($1)" /proc/fs/nfsd/clients/*/info
}

# None is given until the callback path is up, and lockd's grace period is over.
gets_delegation() {
	cat /run/nfs/delegated >/dev/null
	grep -q 'type: deleg.*"[^"]*delegated"' /proc/fs/nfsd/clients/*/states
}

guest() {
	local thread writer

	mkdir $FREEZER
	mount -t cgroup -o freezer freezer $FREEZER
	mkdir $FREEZER/callbacks
	echo data >/run/export/delegated
	nfs_mount 4.2
	wait_for 120 gets_delegation
	recorder_start
	normal_io /run/nfs/file
	for thread in $(pgrep 'NFSv4 callback'); do
		echo "$thread" >$FREEZER/callbacks/tasks
	done
	echo FROZEN >$FREEZER/callbacks/freezer.state
	wait_for 60 grep -q FROZEN $FREEZER/callbacks/freezer.state
	echo more >>/run/export/delegated &
	writer=$!
	wait_for 60 callback_state_is 'DOWN|FAULT'
	echo THAWED >$FREEZER/callbacks/freezer.state
	wait $writer
	end
}

verify() {
	local caller

	diagnose "$BOTH" callback_down
	# The server's side, with the tasks of the RPC client that it calls back with.
	caller=$(grep -m1 -oP '@\w+(?= nfs4_cb)' trace.txt)
	grep -E "$caller|: (svc|nfsd_)" stock-both.txt >server-alone.txt
	diagnose server-alone.txt callback_down
	finds_once "$BOTH server-alone.txt" callback_down '.cause == "callback_failed"'
}

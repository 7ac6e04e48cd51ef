# SPDX-License-Identifier: GPL-2.0
# Every event of ours fires, and trace-cmd, trace_pipe and perf print it alike.

# What each reader runs as its command: it only says when the reader is ready.
# shellcheck disable=SC2016
hold='echo $PPID >/run/ready.$0; read -r _ </run/release.$0'

fire_everything() {
	local sysctl=/proc/sys/sunrpc/svc_rdma/max_requests usual

	nfs_signal Y
	nfs_mount 3
	mixed_io
	inject client established
	inject server established
	usual=$(<$sysctl)
	echo 16384 >$sysctl
	nfs_force_reconnect
	stat -f /run/nfs &
	wait_for 120 grep -q xprtrdma_connect_failed /run/pipe.txt
	echo "$usual" >$sysctl
	wait $!
	umount /run/nfs
	wait_for 120 no_connections
}

guest() {
	local pipe=$TRACEFS/instances/pipe reader readers=() cat ours

	begin
	record_stop /dev/null
	ours=$(nfs_our_events | paste -sd,)
	mkdir -p "$pipe"
	echo 'rpcrdma:*' >"$pipe/set_event"
	cat "$pipe/trace_pipe" >/run/pipe.txt &
	cat=$!

	mkfifo /run/release.{trace-cmd,record,trace}
	trace-cmd record -e rpcrdma -o /run/trace.dat sh -c "$hold" trace-cmd &
	readers+=($!)
	perf record -a -B -N --no-bpf-event --synth=no -e "$ours" -o /run/perf.data \
		sh -c "$hold" record &
	readers+=($!)
	# perf trace reads every module in here before it starts.
	mount -t tmpfs tmpfs "/lib/modules/$RELEASE/kernel"
	perf trace -a --no-syscalls --libtraceevent_print -m 1024 -e 'rpcrdma:*' \
		-o /run/perf-trace.txt sh -c "$hold" trace &
	readers+=($!)
	for reader in trace-cmd record trace; do
		wait_for 200 test -e /run/ready.$reader
	done
	umount -l "/lib/modules/$RELEASE/kernel"

	fire_everything
	echo "the end" >"$pipe/trace_marker"
	wait_for 60 grep -q 'the end' /run/pipe.txt
	for reader in trace-cmd record trace; do
		echo >/run/release.$reader
	done
	kill $cat
	for reader in "${readers[@]}"; do
		wait "$reader"
	done
	rmdir "$pipe"
	cp /run/{trace.dat,pipe.txt,perf.data,perf-trace.txt} .
	cp /run/ready.trace perf.pid
	chmod a+r perf.data
}

verify() {
	"$TOP/tools/testing/events/check-events" trace.dat rpcrdma
	trace-cmd report trace.dat >trace-cmd.txt
	perf script -f -i perf.data -F comm,pid,cpu,time,event,trace >perf-script.txt 2>perf.log
	refute_grep 'FAILED TO PARSE|\[rpcrdma:' <(cat perf.log perf-script.txt trace-cmd.txt)
	check pipe.txt <<'EOF'
import os

with open(os.environ["TOP"] + "/tools/testing/events/rpcrdma.list") as listed:
    ours = {line.split()[0] for line in listed if line[0] != "#"}

def texts(pairs):
    # Each reader's record is filled in by itself, so times within it differ.
    return Counter((name, re.sub(r"_ns=\d+", "_ns=", text)) for name, text in pairs if name in ours)

kernel = texts(event.get("name", "text") for event in events)
same({name for name, _ in kernel}, ours, "the events that fired")
for path in ("trace-cmd.txt", "perf-script.txt"):
    other = texts(event.get("name", "text") for event in read(path))
    same((other - kernel, kernel - other), ({}, {}), f"{path} against trace_pipe")
other = texts(re.findall(r"rpcrdma:(\w+)\((.*)\)", open("perf-trace.txt").read()))
# perf trace leaves out what interrupts perf itself.
perf_pid = int(open("perf.pid").read())
in_perf = texts(re.findall(rf"^ *\S+-{perf_pid} .*?: (\w+): (.*)", open("pipe.txt").read(), re.M))
same((other - kernel, kernel - other - in_perf), ({}, {}), "perf trace against trace_pipe")
EOF
}

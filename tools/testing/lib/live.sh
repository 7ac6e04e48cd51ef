# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Steps and checks for the scenarios of record and top.

# shellcheck source=tools/testing/lib/nfs.sh
. "$(dirname "${BASH_SOURCE[0]}")/nfs.sh"
# shellcheck source=tools/testing/lib/rnbd.sh
. "$(dirname "${BASH_SOURCE[0]}")/rnbd.sh"

declare -gA PID

# start NAME ARGUMENT...: run rdmatrace in the background, with its output in NAME.out
# and NAME.err, and return once it is tracing.
start() {
	local name=$1

	shift
	trap clean_up EXIT
	rdmatrace "$@" >"$name.out" 2>"$name.err" &
	PID[$name]=$!
	wait_for 120 is_tracing "$name"
}

is_tracing() {
	if ! grep -sqE 'recording|armed' "$1.err" && [ ! -s "$1.out" ]; then
		[ -d "/proc/${PID[$1]}" ] || fail "$1 ended: $(<"$1.err")"
		return 1
	fi
}

# So that a scenario that fails does not take the next with it.
clean_up() {
	# shellcheck disable=SC2046
	kill $(jobs -p) || true
	fsfreeze -u /run/export/disk || true
	umount -l /run/nfs /run/disk /run/other || true
} 2>/dev/null

# stop NAME [SIGNAL]: succeed if it then exits with 0.
stop() {
	kill "-${2:-INT}" "${PID[$1]}"
	wait "${PID[$1]}"
}

# await_lines COUNT REGEX FILE
await_lines() {
	wait_for 120 has_lines "$@"
}

has_lines() {
	[ "$(count "$2" "$3")" -ge "$1" ]
}

# read_blocks COUNT [FILE]: exactly that many 4 KiB READs.
read_blocks() {
	dd if="${2:-/run/nfs/data}" of=/dev/null bs=4k count="$1" iflag=direct status=none
}

# mixed_io FILE RESULT: 256 reads and writes, with fio's own counts in RESULT.
mixed_io() {
	fio --name=mixed --filename="$1" --size=2m --bs=8k --rw=randrw --direct=1 \
		--ioengine=libaio --iodepth=4 --output-format=json --output="$2"
}

# Export ext4 as /run/export/disk, mounted on /run/disk: fsfreeze makes its writes hang.
freezable_mount() {
	if ! mountpoint -q /run/export/disk; then
		modprobe -a loop ext4 crc32c_generic
		truncate -s 16M /run/disk.img
		mkfs.ext4 -q -O ^has_journal /run/disk.img
		mkdir -p /run/export/disk /run/disk
		mount -o loop /run/disk.img /run/export/disk
		head -c 4M /dev/zero >/run/export/disk/data
		exportfs -o rw,insecure,no_root_squash,no_subtree_check,fsid=7 \
			192.0.2.0/24:/run/export/disk
	fi
	mount -t nfs -o vers=3,proto=rdma,port=20049,nolock "$ADDR:/run/export/disk" /run/disk
}

# Send one WRITE that gets no answer until end_stall.
begin_stall() {
	trap clean_up EXIT
	fsfreeze -f /run/export/disk
	dd if=/dev/zero of=/run/disk/data bs=4k count=1 oflag=direct conv=notrunc,nocreat status=none &
	PID[stalled]=$!
}

end_stall() {
	fsfreeze -u /run/export/disk
	wait "${PID[stalled]}"
}

# query FILE EXPRESSION: print a Python expression over the JSON in FILE, which is "d".
# In a report, "ops" has the operations by name, "kinds" the findings that count, and
# "facts" the recorder's.
query() {
	/usr/bin/python3 - "$@" <<-'EOF'
		import json, sys
		d = json.load(open(sys.argv[1]))
		ops = {row["op"]: row for row in d.get("operations", [])}
		kinds = sorted({f["kind"] for f in d.get("findings", []) if f["severity"] != "info"})
		facts = {f["name"]: f["value"] for h in d.get("hosts", []) for f in h["facts"]}
		print(eval(sys.argv[2]))
	EOF
}

# summarise FILE.dat: write FILE.json and FILE.txt, the report in both forms.
summarise() {
	rdmatrace report --json "$1" >"${1%.dat}.json"
	rdmatrace report "$1" >"${1%.dat}.txt"
}

# assert_matches_fio REPORT.json FIO.json
assert_matches_fio() {
	local op

	for op in read write; do
		assert_eq "$(query "$1" "ops['${op^^}']['completed'], ops['${op^^}']['bytes']")" \
			"$(query "$2" "d['jobs'][0]['$op']['total_ios'], d['jobs'][0]['$op']['io_bytes']")" \
			"${op}s and bytes in $1"
	done
}

# metric FILE SERIES
metric() {
	awk -v series="$2" '$1 == series { print $2 }' "$1"
}

# expect_fact NAME GLOB COMMAND...: run COMMAND, and wait until the recorder NAME has written a
# fact that matches. The kernel shows that by switching on an event that never fires here.
expect_fact() {
	local events=$TRACEFS/instances/rdmatrace-${PID[$1]}/events
	local trigger=enable_event:oom:mark_victim

	echo "$trigger if buf ~ \"*$2*\"" >"$events/ftrace/print/trigger"
	"${@:3}"
	wait_for 120 grep -q ^1 "$events/oom/mark_victim/enable"
	echo "!$trigger" >"$events/ftrace/print/trigger"
	echo 0 >"$events/oom/mark_victim/enable"
}

# noted FILE.dat NAME: print the values of that fact, as trace-cmd reads them.
noted() {
	trace-cmd report "$1" | sed -n "s/.* rdmatrace: $2=//p"
}

# owners FILE.dat OP KEY...: print how many requests of OP have each set of these values.
owners() {
	rdmatrace requests --json --op "$2" "$1" | /usr/bin/python3 -c '
import collections, json, sys
rows = (json.loads(line) for line in sys.stdin)
counts = collections.Counter(" ".join(str(row[key]) for key in sys.argv[1:]) for row in rows)
print("\n".join(sorted(f"{values}: {count}" for values, count in counts.items())))' "${@:3}"
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# For NVMe scenarios: host and target in one guest, with a wire between them.

# shellcheck source=scripts/lab/nvme.sh
. "$TOP/scripts/lab/nvme.sh"
# shellcheck source=tools/testing/lib/record.sh
. "$TOP/tools/testing/lib/record.sh"

NVME_SYSTEMS=(nvme_rdma nvmet_rdma)
NVME_EVENTS=(-e nvme -e nvmet -e nvme_rdma -e nvmet_rdma -e rdma_cma -e block)
# A second path, which stays inside rxe1 and so is spared what wire() does.
SPARE=192.0.2.3

# Load the stock modules, and keep both builds in memory for use_drivers.
nvme_drivers_ready() {
	nvme_load
	mkdir /run/{stock,ours}
	cp "$MODULES"/nvme{,t}-rdma.ko /run/ours
	modinfo -n nvme-{core,fabrics,rdma} nvmet{,-rdma} | xargs cp -t /run/stock
	find /run/stock -name '*.xz' -exec busybox unxz {} +
}

nvme_setup() {
	faulty_wire_up
	ip addr add $SPARE/24 dev rdma1
	faulty_disk_up
	nvme_drivers_ready
	# trace-cmd copies kallsyms into each file, and these events name no function.
	head -n1 /proc/kallsyms >/run/kallsyms
	mount --bind /run/kallsyms /proc/kallsyms
}

# use_drivers ours|stock ours|stock [HOST_PARAMETERS [TARGET_PARAMETERS]]: host's and target's.
# shellcheck disable=SC2086
use_drivers() {
	local name

	nvme_down
	[ "$(cat /run/drivers 2>/dev/null)" != "$*" ] || return 0
	for name in nvme_rdma nvmet_rdma; do
		[ ! -d /sys/module/$name ] || wait_for 60 rmmod $name
	done
	insmod "/run/$1/nvme-rdma.ko" ${3:-}
	insmod "/run/$2/nvmet-rdma.ko" ${4:-}
	echo "$*" >/run/drivers
}

# use_multipath Y|N, before use_drivers. The core reads it only as it loads.
use_multipath() {
	local name

	nvme_down
	[ "$(</sys/module/nvme_core/parameters/multipath)" != "$1" ] || return 0
	for name in nvme{,t}_{rdma,tcp} nvme_fabrics nvmet nvme_core; do
		[ ! -d "/sys/module/$name" ] || wait_for 60 rmmod "$name"
	done
	rm -f /run/drivers
	insmod /run/stock/nvme-core.ko "multipath=$1"
	insmod /run/stock/nvme-fabrics.ko
	insmod /run/stock/nvmet.ko
}

# serve [DEVICE]: the subsystem "lab", on port 1 across the wire and on port 2 beside it.
serve() {
	nvmet_export lab "${1:-/dev/dm-0}"
	nvmet_listen 1 rdma "$ADDR" lab
	nvmet_listen 2 rdma $SPARE lab
}

# attach [OPTION=VALUE,...]: connect across the wire, and set ctrl and device.
attach() {
	ctrl=$(nvme_connect lab rdma "$ADDR" "host_traddr=$PEER${1:+,$1}")
	device=$(nvme_disk "$ctrl")
	# So that each of fio's requests is one command.
	echo 2 >"/sys/block/$(nvme_path "$ctrl")/queue/nomerges"
	# The partition scan.
	sleep 1
}

# attach_spare: a second path to the same disk, which takes turns with the first.
attach_spare() {
	spare=$(nvme_connect lab rdma $SPARE host_traddr=$SPARE)
	echo 2 >"/sys/block/$(nvme_path "$spare")/queue/nomerges"
	echo round-robin >"/sys/block/${device##*/}/device/iopolicy"
	sleep 1
}

# io_timeout MILLISECONDS
io_timeout() {
	echo "$1" >"/sys/block/$(nvme_path "$ctrl")/queue/io_timeout"
}

# run_fio NAME OPTION...: direct I/O on the disk, with fio's counts in NAME.json.
run_fio() {
	fio --max-jobs=1 --output-format=json --output="$1.json" --name="$1" --thread \
		--clocksource=clock_gettime --filename="$device" --direct=1 --ioengine=libaio \
		--verify_state_save=0 "${@:2}"
}

# signal_fastreg Y|N
signal_fastreg() {
	echo "$1" >/sys/module/nvme_rdma/parameters/signal_fastreg
}

emit_state() {
	echo "${1:-1}" >/sys/kernel/debug/nvme_rdma/emit_state
	echo "${1:-1}" >/sys/kernel/debug/nvmet_rdma/emit_state
}

# On the host: fio_says NAME read|write KEY
fio_says() {
	jq ".jobs[0].$2.$3" "$1.json"
}

# counts_match VIEWS SCAN_READS [FIO_NAME]: each request counts once, however often it was sent.
counts_match() {
	local view

	for view in $1; do
		read_view report "$view"
		assert_eq "$(operation "$view" READ .completed) $(operation "$view" WRITE .completed)" \
			"$(($(fio_says "${3:-load}" read total_ios) + $2)) $(fio_says "${3:-load}" write total_ios)" \
			"view $view: reads and writes"
	done
}

# judge <PYTHON: run it with all of nvme_events.py, and trace.dat's events in "events".
judge() {
	[[ ! -e trace.dat || trace.txt -nt trace.dat ]] ||
		trace-cmd report -t trace.dat >trace.txt 2>trace-cmd.log
	{
		echo 'from nvme_events import *; events = load()'
		cat
	} >judge.py
	PYTHONPATH=$TOP/tools/testing/events /usr/bin/python3 -B judge.py
}

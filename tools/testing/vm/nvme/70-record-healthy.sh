# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# record and top start after the connect, beside a TCP and a PCIe controller that must not count.

guest() {
	local build tcp

	prepare
	modprobe -a nvme-tcp nvmet-tcp nvme
	wait_for 100000 test -b /dev/nvme0n1
	for build in stock ours; do
		use_drivers $build $build
		serve
		nvmet_export other /dev/ram0
		nvmet_listen 3 tcp 127.0.0.1 other
		tcp=$(nvme_disk "$(nvme_connect other tcp 127.0.0.1)")
		attach
		watch $build-top top --batch --openmetrics $build.prom --interval 1s
		watch $build record -o $build.dat
		read_blocks "$tcp" 25
		read_blocks /dev/nvme0n1 25
		run_fio $build --rw=randrw --bsrange=4k-32k --size=2m --iodepth=4
		sleep 2
		unwatch
	done
	nvme_down
	rmmod nvme
}

# exported BUILD OP
exported() {
	awk -v op="op=\"$2\"" '/^rdmatrace_requests_total\{/ && index($1, op) { n += $2 } END { print n + 0 }' "$1.prom"
}

verify() {
	local build

	for build in stock ours; do
		look_at $build.dat
		counts_match both 0 $build
		assert_eq "$(operation both WRITE .bytes)" "$(fio_says $build write io_bytes)" "$build: bytes"
		stages_add_up both
		diagnose both
		refute grep -E 'nvme_setup_cmd.* (nvme0:|ctrl_id=0 )' "$(view_file text)"
		assert_eq "$(jq -sr 'map(select(.op == "WRITE").process) | unique | join(" ")' both.requests.json)" \
			fio "$build: who wrote"
		assert_eq "$(exported $build READ) $(exported $build WRITE)" \
			"$(fio_says $build read total_ios) $(fio_says $build write total_ios)" "$build: top's counts"
	done
}

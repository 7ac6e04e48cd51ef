# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Steps and checks for the scenarios of top's BPF source.

# shellcheck source=tools/testing/lib/live.sh
. "$(dirname "${BASH_SOURCE[0]}")/live.sh"

# watch NAME [OPTION...]: start top, with its metrics in /run/NAME.prom.
watch() {
	start "$1" top --batch --interval 1s --openmetrics "/run/$1.prom" "${@:2}"
}

# snapshot NAME FILE: keep the metrics of an update that began after this call.
snapshot() {
	await_lines $(($(count '^rdmatrace top' "$1.out") + 2)) '^rdmatrace top' "$1.out"
	cp "/run/$1.prom" "$2"
}

# await_metric NAME REGEX
await_metric() {
	wait_for 120 grep -qE "^rdmatrace_$2" "/run/$1.prom"
}

# await_finding NAME KIND: one that is a warning or an error.
await_finding() {
	await_metric "$1" "findings\{kind=\"$2\",severity=\"(warning|error)\"\} [1-9]"
}

# parallel_io FILE RESULT: two processes make 512 reads and writes of mixed sizes.
parallel_io() {
	fio --name=mixed --filename="$1" --size=2m --io_size=8m --number_ios=256 --rw=randrw \
		--bsrange=512-16k --direct=1 --ioengine=libaio --iodepth=8 --numjobs=2 \
		--group_reporting --output-format=json --output="$2"
}

# metric_rose BEFORE AFTER SERIES
metric_rose() {
	awk -v series="rdmatrace_$3" '$1 == series { rise += FILENAME == ARGV[1] ? -$2 : $2 }
		END { printf "%.15g\n", rise }' "$1" "$2"
}

# mountstats_rose BEFORE AFTER OP COLUMN: 1 is the count, and 8 the milliseconds in all.
mountstats_rose() {
	awk -v op="$3:" -v column=$(($4 + 1)) '$1 == op { rise += FILENAME == ARGV[1] ? -$column : $column }
		END { print rise + 0 }' "$1" "$2"
}

# assert_metrics_match_fio BEFORE AFTER PROTOCOL FIO.json
assert_metrics_match_fio() {
	local op labels

	for op in read write; do
		labels="{protocol=\"$3\",op=\"${op^^}\"}"
		assert_eq "($(metric_rose "$1" "$2" "requests_total$labels"), $(metric_rose "$1" "$2" "transferred_bytes_total$labels"))" \
			"$(query "$4" "d['jobs'][0]['$op']['total_ios'], d['jobs'][0]['$op']['io_bytes']")" \
			"${op}s and bytes in $2"
	done
}

# stages_of FILE OP: print the stages that it has, in order of name.
stages_of() {
	sed -nE "s/^rdmatrace_stage_seconds_total\{.*op=\"$2\",stage=\"(.*)\".*/\1/p" "$1" | sort | xargs
}

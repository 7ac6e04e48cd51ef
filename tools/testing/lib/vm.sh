# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2030,SC2031,SC2154
# The part of tools/testing/run that boots a suite and judges its scenarios.

KERNEL_TROUBLE='WARNING:|\bBUG\b|Oops|general protection fault|Kernel panic|list_(add|del) (corruption|double)'

# kernel_trouble FILE...: print the first complaint in these kernel logs; fail if none.
kernel_trouble() {
	cat "$@" 2>/dev/null | grep -a -m1 -A15 -E "$KERNEL_TROUBLE"
	return "${PIPESTATUS[1]}"
}

# suite_setting SUITE_DIR NAME DEFAULT
suite_setting() (
	unset "$2"
	SUITE_DIR=$1
	# shellcheck disable=SC1091
	. "$SUITE_DIR/suite"
	echo "${!2:-$3}"
)

# boot_suite SUITE_DIR RELEASE OUT SCENARIO...
boot_suite() {
	local dir=$1 release=$2 out=$3 name pair=() slowdown=${SLOWDOWN:-1}

	shift 3
	mkdir -p "$out"
	for name in setup "$@"; do
		rm -rf "${out:?}/$name"
	done
	echo "SLOWDOWN=$slowdown exec bash /src/tools/testing/lib/in-guest /src/${dir#"$TOP"/} $*" \
		>"$out/script"
	[ "$(suite_setting "$dir" GUESTS 1)" = 1 ] || pair=(-s "$out/script")
	APPEND=$(suite_setting "$dir" APPEND '') CPUS=$(suite_setting "$dir" CPUS 2) \
		MEM=$(suite_setting "$dir" MEM 2G) QEMU_ARGS=$(suite_setting "$dir" QEMU_ARGS '') \
		LIMIT=$(($(suite_setting "$dir" LIMIT 1200) * slowdown)) \
		"$TOP/scripts/lab/boot" -k "$release" "${pair[@]}" "$out" "$out/script" &>"$out/console.log"
}

# guest_outcome STEP_DIR GUESTS: return the step's status, and say what went wrong.
guest_outcome() {
	local step=$1 prefix prefixes=('') status result=0

	[ "$2" = 1 ] || prefixes+=(server-)
	kernel_trouble "$step"/*dmesg.log && return 1
	for prefix in "${prefixes[@]}"; do
		status=$(cat "$step/${prefix}status" 2>/dev/null)
		[ "$status" != 0 ] || continue
		[ ! -e "$step/skipped" ] || return "$SKIPPED"
		result=1
		tail -n 25 "$step/${prefix}guest.log" 2>/dev/null
		[ -z "$status" ] || continue
		echo "the ${prefix}guest stopped before the end of this scenario"
		kernel_trouble "$step/../${prefix}console.log" || tail -n 10 "$step/../${prefix}console.log"
	done
	return $result
}

# verify_scenario SUITE_DIR RELEASE STEP_DIR. Called as a condition, it would lose set -e.
verify_scenario() (
	export SUITE_DIR=$1 RELEASE=$2 SCENARIO_DIR=$3 SCENARIO=${3##*/}
	cd "$SCENARIO_DIR" || exit
	set +u
	shopt -u nullglob
	stop_on_error
	# shellcheck disable=SC1091
	. "$SUITE_DIR/suite"
	# shellcheck disable=SC1090
	. "$SUITE_DIR/$SCENARIO.sh"
	verify
)

# run_suite SUITE_DIR RELEASE SCENARIO...
run_suite() {
	local dir=$1 release=$2 out=$OUTPUT/vm/${1##*/}/$2 guests scenario step setup status

	shift 2
	guests=$(suite_setting "$dir" GUESTS 1)
	[ -n "$verify_only" ] || boot_suite "$dir" "$release" "$out" "$@"
	mkdir -p "$out/setup"
	guest_outcome "$out/setup" "$guests" &>"$out/setup/verdict.log"
	setup=$?
	for scenario; do
		step=$out/$scenario status=$setup
		if [ $setup != 0 ]; then
			step=$out/setup
		else
			mkdir -p "$step"
			guest_outcome "$step" "$guests" &>"$step/verdict.log"
			status=$?
		fi
		if [ $status = 0 ]; then
			verify_scenario "$dir" "$release" "$step" &>"$step/verdict.log" </dev/null
			status=$?
		fi
		scenario=vm/${dir##*/}/$scenario@$release
		if [ $status = 0 ]; then
			report PASS "$scenario"
		elif [[ $status == "$SKIPPED" && -e $step/skipped ]]; then
			report SKIP "$scenario: $(<"$step/skipped")"
		else
			report FAIL "$scenario (see ${step#"$TOP"/})" "$step/verdict.log"
		fi
	done
	# A scenario may have cleared the kernel's buffer, but not the console.
	if kernel_trouble "$out"/*console.log >"$out/trouble.log"; then
		report FAIL "vm/${dir##*/}/console@$release" "$out/trouble.log"
	fi
}

# SPDX-License-Identifier: GPL-2.0

set -o pipefail

setup() {
	local release

	cd "$BATS_TEST_DIRNAME/../../.." || return
	release=$(scripts/lab/releases 2>/dev/null | tail -n 1) || true
	[ -n "$release" ] || skip "needs the lab's kernel source"
	kdir=build/lab/root/usr/src/linux-headers-$release
}

# Copy the kernel's drivers to $1, and apply our fixes there.
fixed_source() {
	PYTHONPATH=scripts/kernel /usr/bin/python3 -B - "$kdir" "$1" <<-'EOT'
		import shutil, sys
		from pathlib import Path
		from instrument import subst
		from instrument.kernel import Kernel, find_source, stock_files
		copy = Path(sys.argv[2])
		fixes = sorted(Path("drivers").rglob("fixes/*.subst"))
		folders = [str(fix.parents[1]) for fix in fixes]
		shutil.copytree(find_source(Kernel(Path(sys.argv[1])), None, Path("build/lab/sources"), folders), copy)
		for fix in fixes:
		    folder = str(fix.parents[1])
		    tree = stock_files(copy, folder)
		    subst.apply(fix.resolve(), folder, tree)
		    for name, text in tree.items():
		        (copy / name).write_text(text)
	EOT
}

@test "the rules fit a kernel that has the RNBD and RTRS fixes already" {
	local source=$BATS_TEST_TMPDIR/linux

	fixed_source "$source"
	run grep -rE 'memcpy\(__entry->sessname|__print_flags\(x,' "$source/drivers"
	[ "$status" = 1 ]
	scripts/kernel/build-modules --kdir "$kdir" --ksrc "$source" --build "$BATS_TEST_TMPDIR/build" \
		--check-rules rnbd rtrs
}

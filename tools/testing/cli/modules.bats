#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The module build refuses a source that it does not fit, and says why.
# The commands run in a test are expanded there, not here.
# shellcheck disable=SC2016,SC2154

bats_require_minimum_version 1.5.0
set -o pipefail

setup_file() {
	cd "$BATS_TEST_DIRNAME/../../.." || return
	export TOP=$PWD
	[ -s build/lab/releases ] || return 0
	RELEASE=$(scripts/lab/releases | tail -n1)
	# Before KDIR is set, or the source would not be unpacked in the lab.
	make check-rules RELEASES="$RELEASE"
	export RELEASE KDIR=$TOP/build/lab/root/usr/src/linux-headers-$RELEASE
	SOURCE=$TOP/build/lab/sources/$(sed -nE 's/.*" Debian (.*)"/\1/p' "$KDIR/include/generated/package.h")
	export SOURCE
}

setup() {
	[ -n "${RELEASE:-}" ] || skip "no kernel headers: run make lab"
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$SOURCE" linux
	# Coccinelle then runs only on the file that a test changes.
	mkdir -p "build/kernel/$RELEASE"
	cp -r "$TOP/build/kernel/$RELEASE/spatch" "build/kernel/$RELEASE"
	XPRTRDMA=linux/net/sunrpc/xprtrdma
}

build() {
	"$TOP/scripts/kernel/build-modules" --kdir "$KDIR" --ksrc linux "$@"
}

@test "KSRC= and KDIR= reach the build, and the kernel's own source fits" {
	run -0 make -C "$TOP" check-rules BUILD="$PWD/build" KSRC="$PWD/linux" KDIR="$KDIR"
	rm "$XPRTRDMA"/*.[ch]
	run -2 make -C "$TOP" check-rules BUILD="$PWD/build" KSRC="$PWD/linux" KDIR="$KDIR"
	[[ $output == *"$PWD/linux has no source in net/sunrpc/xprtrdma"* ]]
}

@test "a rule that matches too few places" {
	sed -i 's/trace_xprtrdma_nomrs_err/trace_xprtrdma_renamed/' "$XPRTRDMA/rpc_rdma.c"
	run -1 build xprtrdma
	[[ $output == *"rpc_rdma.c: rpcrdma_mr_prepare(): too few calls of frwr_trace_mr_wait: 0, expected 1"* ]]
	[ ! -e build/modules ]
}

@test "a rule that matches too many places" {
	sed -i 's/^\txprt_force_disconnect(xprt);/&\n&/' "$XPRTRDMA/backchannel.c"
	run -1 build xprtrdma
	[[ $output == *"too many calls of rpcrdma_session_blame_xprt: 2, expected 1"* ]]
}

@test "a rule that matches in a function that the manifest lacks" {
	printf 'void added(struct rpc_xprt *xprt)\n{\n\txprt_force_disconnect(xprt);\n}\n' \
		>>"$XPRTRDMA/backchannel.c"
	run -1 build xprtrdma
	[[ $output == *"added(): too many calls of rpcrdma_session_blame_xprt: 1, expected 0"* ]]
}

@test "a free that has moved above our call" {
	sed -i 's/^\tfrwr_mr_unmap(.*mr);$/\tkfree(mr->mr_sg);\n&/' "$XPRTRDMA/frwr_ops.c"
	run -1 build xprtrdma
	[[ $output == *"frwr_mr_release(): trace_xprtrdma_mr_destroy is out of order: it must come before 'kfree'"* ]]
}

@test "a substitution whose text is there twice" {
	sed -i 's/^#define RPCDBG_FACILITY.*/&\n&/' "$XPRTRDMA/svc_rdma_transport.c"
	run -1 build xprtrdma
	[[ $output == *"dprintk.subst:"*"in 2 places"* ]]
}

@test "source and headers of different versions" {
	sed -i 's/^SUBLEVEL = .*/SUBLEVEL = 9999/' linux/Makefile
	run -1 build
	[[ $output == *"source and headers differ in version: "*".9999, but $(realpath "$KDIR") is "* ]]
	[ ! -e build/modules ]
}

@test "a source tarball of another version" {
	sed -i 's/^SUBLEVEL = .*/SUBLEVEL = 9999/' linux/Makefile
	tar -cf linux.tar linux
	run -1 build --ksrc linux.tar
	[[ $output == *UNPACK*"source and headers differ in version"* ]]
	run -1 build --ksrc linux.tar
	[[ $output != *UNPACK* ]]
}

@test "a source package of the same version but another Debian revision" {
	mkdir -p usr/src usr/share/doc/linux-source-9.9
	tar -cf usr/src/linux-source-9.9.tar linux
	echo "linux (${SOURCE##*/}+other) unstable; urgency=low" |
		gzip >usr/share/doc/linux-source-9.9/changelog.Debian.gz
	run -1 build --ksrc usr/src/linux-source-9.9.tar
	[[ $output == *"differ in version"*"is ${SOURCE##*/}+other, but"* ]]
}

@test "no source, no headers, no such driver" {
	run -1 build --ksrc missing.tar.xz
	[[ $output == *"no kernel source at $PWD/missing.tar.xz"* ]]
	run -1 build --kdir linux
	[[ $output == *"neither kernel headers nor a built kernel"* ]]
	run -1 build nvme
	[[ $output == *"no driver is called 'nvme'"*xprtrdma* ]]
}

# tiny_module SECTION: in place of the driver, a module that calls a function in SECTION.
tiny_module() {
	echo 'obj-m += tiny.o' >"$XPRTRDMA/Makefile"
	cat >"$XPRTRDMA/tiny.c" <<EOF
static int __attribute__((noipa, section("$1"))) early(void) { return 0; }
int __attribute__((used)) init_module(void);
int init_module(void) { return early(); }
static const char license[] __attribute__((used, section(".modinfo"))) = "license=GPL";
EOF
}

@test "a module that is no longer selected goes, and a second build does nothing" {
	tiny_module .text
	mkdir out
	touch out/unselected.ko
	run -0 build --stock --prune --output out xprtrdma
	[ "$(ls out)" = tiny.ko ]
	run -0 build --stock --prune --output out xprtrdma
	[ -z "$output" ]
}

@test "a modpost warning fails the build, and the next one too" {
	tiny_module .init.text
	for _ in 1 2; do
		run -1 build --stock xprtrdma
		[[ $output == *"modpost warned"*"section mismatch"* ]]
	done
	[ ! -e build/stock ]
}

@test "Kconfig selects the drivers" {
	export KCONFIG_CONFIG=$PWD/config
	run -0 "$TOP/scripts/kernel/selected-drivers"
	[ "$output" = "rnbd rtrs nvme-rdma nvmet-rdma xprtrdma" ]
	printf '# CONFIG_%s is not set\n' XPRTRDMA RTRS NVME_RDMA NVMET_RDMA >config
	run -0 "$TOP/scripts/kernel/selected-drivers"
	[ "$output" = "rnbd rtrs" ]

	# A driver that is not selected is not even read.
	rm -r "$XPRTRDMA"
	run -0 make -C "$TOP" check-rules BUILD="$PWD/build" KSRC="$PWD/linux" KDIR="$KDIR"
	printf '# CONFIG_%s is not set\n' XPRTRDMA RTRS RNBD NVME_RDMA NVMET_RDMA >config
	run -2 make -C "$TOP" modules BUILD="$PWD/build" KSRC="$PWD/linux" KDIR="$KDIR"
	[[ $output == *"selects no driver"* ]]
}

@test "of NVMe's folder only the RDMA driver is built, even if the core is built in" {
	mkdir -p kdir/include/config
	cp -r "$KDIR/include/generated" kdir/include
	printf 'CONFIG_NVME_CORE=y\nCONFIG_NVME_RDMA=m\n' >kdir/include/config/auto.conf
	# In place of kbuild, which would take half a minute to say the same.
	printf 'modules:\n\t$(error core=$(CONFIG_NVME_CORE) tcp=$(CONFIG_NVME_TCP) rdma=$(CONFIG_NVME_RDMA).)\n' \
		>kdir/Makefile
	run -1 build --kdir kdir nvme-rdma
	[[ $output == *"core= tcp= rdma=m."* ]]
	run -1 build --kdir kdir nvmet-rdma
	[[ $output == *"lacks CONFIG_NVME_TARGET_RDMA=m"*DRIVERS=* ]]
	echo CONFIG_NVME_RDMA=y >kdir/include/config/auto.conf
	run -1 build --kdir kdir nvme-rdma
	[[ $output == *"has CONFIG_NVME_RDMA=y"* ]]
}

@test "a new way into NVMe's error recovery, which would have no reason" {
	printf 'void added(struct nvme_rdma_queue *queue)\n{\n\tnvme_rdma_error_recovery(queue->ctrl);\n}\n' \
		>>linux/drivers/nvme/host/rdma.c
	run -1 build nvme-rdma
	[[ $output == *"added(): too many calls of nvme_rdma_cause: 1, expected 0"* ]]
}

@test "the kept source of an older kernel serves, though it lacks a driver that is not wanted" {
	mkdir cache
	mv linux "cache/${SOURCE##*/}"
	rm -r cache/*/drivers/nvme
	run -0 "$TOP/scripts/kernel/build-modules" --kdir "$KDIR" --cache cache --check-rules rnbd
	[[ $output != *UNPACK* ]]
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The static command for arm64. The cases run in order.
# shellcheck disable=SC2153

load ../common

BUILD=build/platforms/arm64
COMMAND=$TOP/$BUILD/static/rdmatrace

@test "it builds, and reads recordings as the amd64 one does" {
	root=$("$TOP/scripts/lab/unpack-root" arm64-libraries "$(. /etc/os-release; echo "$VERSION_CODENAME")" \
		arm64 "${LIBRARIES[@]}" libacl1-dev libbz2-dev liblz4-dev liblzma-dev nettle-dev)
	PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig \
		make -C "$TOP" -j2 WERROR=1 CC="aarch64-linux-gnu-gcc --sysroot=$root" BUILD=$BUILD static
	compgen -G "$TOP/$BUILD/obj/tools/rdmatrace/protocol/*/bpf/*.bpf.o"
	same_reports qemu-aarch64 "$COMMAND"
}

# make_initrd ROOT RELEASE
make_initrd() {
	local libraries=$1/usr/lib/aarch64-linux-gnu number=10 module

	mkdir -p initrd/{bin,lib,modules}
	install "$TOP/tools/testing/platforms/arm64-init.sh" initrd/init
	cp "$COMMAND" "$1"/usr/bin/{busybox,rdma} initrd/bin
	cp "$libraries"/{ld-linux-aarch64.so.1,libc.so.6,libmnl.so.0,libcap.so.2} initrd/lib
	/sbin/depmod -b "$1" "$2"
	for module in $(/sbin/modprobe -C /dev/null -d "$1" -S "$2" -a --show-depends virtio_pci \
		9pnet_virtio 9p dummy null_blk crc32_generic rdma_rxe nvmet-rdma nvme-rdma |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
		number=$((number + 1))
		xz -dcf "$module" >initrd/modules/$number.ko
	done
	(cd initrd && find . | cpio -o -H newc -R 0:0 --quiet) >initrd.cpio
}

@test "with 16 KiB pages, it records and diagnoses NVMe I/O" {
	cd "$BATS_TEST_TMPDIR"
	root=$("$TOP/scripts/lab/unpack-root" arm64-guest trixie arm64 base-files busybox-static iproute2 \
		linux-image-arm64-16k)
	kernel=$(echo "$root"/boot/vmlinuz-*)
	make_initrd "$root" "${kernel##*/vmlinuz-}"
	rm -rf "${TOP:?}/$BUILD/guest"
	"$TOP/scripts/lab/boot" -a "$kernel" "$TOP/$BUILD/guest" initrd.cpio
	cd "$TOP/$BUILD/guest"
	grep -qw 16 page-size
	jq -e '[.operations[] | select(.op == "WRITE" or .op == "READ") | [.op, .completed]] | sort ==
		[["READ", 40], ["WRITE", 30]]' report.json
	diff <(jq .operations report.json) <(rdmatrace report --json trace.dat | jq .operations)
	[ "$(trace-cmd report -R trace.dat | grep -c 'nvme_setup_cmd: .* opcode=1 ')" = 30 ]
}

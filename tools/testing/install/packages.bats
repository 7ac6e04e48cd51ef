#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The Debian packages, from building them to purging them. The cases run in order.
# DKMS builds in a chroot, at the host's speed; that root is then booted.

load root

setup_file() {
	local release

	release=$("$TOP/scripts/lab/releases" | tail -n1)
	export RELEASE=$release SERIES=${release%.*}
	make_root busybox-static ibverbs-providers ibverbs-utils iproute2 mount nfs-kernel-server \
		tiny-initramfs
	install_in_root "linux-image-$RELEASE" "linux-headers-$RELEASE"
	in_root "sha256sum $(module_path rpcrdma) >/stock.sum"
}

# module_path MODULE [RELEASE]: the file that modprobe would load.
module_path() {
	in_root modinfo -k "${2:-$RELEASE}" -n "$1"
}

stock_is_in_place() {
	grep -F "$(module_path rpcrdma)" "$ROOT/stock.sum"
	in_root sha256sum -c /stock.sum
	[[ $(module_path nvme-rdma) == */kernel/drivers/* ]]
	run ! module_path rnbd-client
}

@test "make deb builds five packages, and lintian finds no fault" {
	make -C "$TOP" deb &>"$WORK/deb.log" || { tail -n 30 "$WORK/deb.log"; false; }
	mkdir "$ROOT/debs"
	cp "$TOP"/build/deb/rdmatrace{,-probes,-nvme-dkms,-rnbd-dkms,-rpcrdma-dkms}_*.deb "$ROOT/debs"
	lintian --allow-root --fail-on error,warning "$TOP"/build/deb/*.changes
}

@test "without the kernel's source, DKMS says so and leaves the stock module" {
	run -0 install_in_root '/debs/*.deb'
	[[ $output == *"no kernel source"*"linux-source-$SERIES"* ]]
	stock_is_in_place
}

@test "a compiler that fails leaves the stock module" {
	install_in_root "linux-source-$SERIES"
	run ! in_root KCFLAGS=--no-such-option dkms autoinstall -k "$RELEASE"
	[[ $output == *"Bad return status"* ]]
	stock_is_in_place
}

@test "with the source, DKMS builds and installs the modules" {
	in_root dkms autoinstall -k "$RELEASE"
	for module in rpcrdma rtrs-{core,client,server} rnbd-{client,server} nvme{,t}-rdma; do
		[[ $(module_path "$module") == */updates/dkms/* ]]
	done
	[[ $(module_path nvme-core) == */kernel/drivers/* ]]
}

@test "booted, the installed command records NFS, RNBD and verbs through those modules" {
	"$TOP/scripts/lab/make-image" "$ROOT" "$WORK/root.img"
	IMAGE=$WORK/root.img record_in_guest
	[ "$(<"$WORK/which")" = /usr/bin/rdmatrace ]
	grep -q O "$WORK/taint"
	grep -qx xprtrdma_write_chunk "$WORK/events"
	grep -q WRITE "$WORK/report.txt"
	[ "$(completed kernel.json nfs WRITE)" = 20 ]
	[ "$(completed kernel.json rnbd WRITE)" = 20 ]
	[ "$(completed verbs.json verbs SEND)" = 20 ]
}

@test "a kernel that is older than its source is refused, and still installs" {
	local other series

	other=$(in_root apt-cache pkgnames linux-headers- | sed -nE 's/^linux-headers-([0-9.]+-[0-9]+-amd64)$/\1/p' |
		sort -V | head -n -1 | tail -n1)
	[ -n "$other" ] || skip "the mirror has no superseded kernel"
	series=${other%.*}
	run -0 install_in_root "linux-source-$series" "linux-headers-$other" "linux-image-$other"
	[[ $output == *"source and headers differ in version"* ]]
	[[ $(module_path rpcrdma "$other") == */kernel/net/sunrpc/* ]]
}

@test "purging the packages brings the stock module back" {
	in_root 'apt-get -qq purge -y rdmatrace rdmatrace-{probes,nvme-dkms,rnbd-dkms,rpcrdma-dkms}'
	stock_is_in_place
	[ -z "$(find "$ROOT"/{etc,usr,var} -name '*rdmatrace*')" ]
}

# SPDX-License-Identifier: GPL-2.0
# Every agent loads on a host that is only a client, where the kernel knows no struct of nfsd's.

guest() {
	modprobe -a rpcrdma nvme-rdma
	insmod "$STOCK_MODULES/rtrs-core.ko"
	insmod "$STOCK_MODULES/rtrs-client.ko"
	insmod "$STOCK_MODULES/rnbd-client.ko"
	refute test -d /sys/module/nfsd
	rdmatrace top --source bpf --batch --count 1 --interval 100ms >top.out
	rmmod rnbd_client rtrs_client rtrs_core nvme_rdma
}

verify() {
	assert_grep '^Source: BPF for nfs; BPF for rnbd; BPF for nvme$' top.out
}

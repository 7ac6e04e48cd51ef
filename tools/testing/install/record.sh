# SPDX-License-Identifier: GPL-2.0
# In a guest: record and report with what is installed there, and nothing of the checkout.

# shellcheck source=scripts/lab/guest.sh
. /src/scripts/lab/guest.sh
umount -l /src
command -v rdmatrace >which

rdma_up
nfs_serve
nfs_mount 4.2
cat /sys/module/rpcrdma/taint >taint
targets=/run/nfs/file
if modprobe -q rnbd-server; then
	modprobe -a brd rnbd-client
	rnbd_map
	targets+=" /dev/rnbd0"
fi
rdmatrace record -o /run/trace.dat -- sh -ec \
	"for f in $targets; do dd if=/dev/zero of=\$f bs=4K count=20 oflag=direct; done"
rdmatrace report /run/trace.dat >report.txt
rdmatrace report --json /run/trace.dat >kernel.json
ls /sys/kernel/tracing/events/rpcrdma >events

# Tracing a program takes no privilege.
chmod 666 /dev/infiniband/*
ulimit -l unlimited
pingpong=(ibv_rc_pingpong -d rxe0 -g 1 -n 20 -e)
"${pingpong[@]}" &
wait_for 60 sh -c 'ss -Hltn sport = 18515 | grep -q .'
HOME=/tmp TMPDIR=/tmp setpriv --reuid=nobody --regid=nogroup --clear-groups \
	rdmatrace record --verbs -o /tmp/verbs -- "${pingpong[@]}" "$ADDR"
rdmatrace report --json /tmp/verbs >verbs.json

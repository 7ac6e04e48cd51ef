# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A port's state and counters are followed through the run, and so is a stall of the host.

# Keep the first processor from every ordinary task for 1.2 s. The kernel lets them
# in now and then, so the stall may come in several parts.
hog() {
	taskset -c 0 chrt -f 1 python3 -IS -c '
import time
end = time.monotonic() + 1.2
while time.monotonic() < end:
    pass'
}

guest() {
	serve
	ip link add spare0 type veth peer name spare1
	ip link set spare0 up
	ip link set spare1 up
	rdma link add rxe9 type rxe netdev spare0
	nfs_mount 3
	taskset -pc 0 $BASHPID

	start ports record -o /run/ports.dat
	expect_fact ports 'port=rxe9/1 DOWN' ip link set spare0 down
	expect_fact ports 'port=rxe9/1 ACTIVE' ip link set spare0 up
	cp /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts sent.before
	expect_fact ports 'counters=port rxe0/1 *sent_pkts' read_blocks 10
	expect_fact ports 'late=?????????' hog
	expect_fact ports 'pressure=' true
	stop ports

	start stopped record -o /run/stopped.dat
	kill -STOP "${PID[stopped]}"
	sleep 8
	kill -CONT "${PID[stopped]}"
	expect_fact stopped 'pressure=' true
	stop stopped

	mv /run/{ports,stopped}.dat .
	umount /run/nfs
	rdma link delete rxe9
}

verify() {
	assert_eq "$(noted ports.dat port | awk '$1 == "rxe9/1" { print $2, $4 }' | uniq | xargs)" \
		"ACTIVE software DOWN software ACTIVE software" "the spare port's states"
	noted ports.dat counters | sed -n 's/^port rxe0.*sent_pkts:\([0-9]*\).*/\1/p' >sent
	assert_eq "$(sed -n 1p sent)" "$(<sent.before)" "packets sent at the start"
	assert_ge "$(wc -l <sent)" 3 "readings of a counter that moved"
	assert sort -nc sent

	assert_ge "$(noted ports.dat late | awk '{ ms += $1 / 1e6 } END { print int(ms) }')" 600 \
		"milliseconds of lateness under the hog"
	assert_ge "$(noted ports.dat pressure | awk -F '[ :]' '{ ms += $3 / 1e6 } END { print int(ms) }')" \
		200 "milliseconds of CPU pressure"
	assert_le "$(noted stopped.dat late | sort -n | tail -n1)" 7000000000 "lateness after SIGSTOP"
}

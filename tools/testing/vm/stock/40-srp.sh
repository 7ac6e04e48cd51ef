# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# SRP, of which rdmatrace knows nothing, gets a first error. Its modules come after the start.

TARGET=/sys/kernel/config/target

serve_srp() {
	local guid port

	modprobe -a configfs ib_srpt ib_srp
	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
	guid=$(cut -d: -f5- /sys/class/infiniband/rxe0/ports/1/gids/0)
	port=$TARGET/srpt/$guid/$guid
	mkdir $TARGET/srpt
	echo 5555 >$TARGET/srpt/discovery_auth/rdma_cm_port
	# The target names a session after its own address.
	mkdir -p "$port"/acls/{"$ADDR","$PEER"}
	echo 1 >"$port/enable"
}

connect_srp() {
	local id

	id=$(sed 's/^0x//' /sys/module/ib_srpt/parameters/srpt_service_guid)
	echo "id_ext=$id,ioc_guid=$id,src=$PEER,dest=$ADDR:5555,ch_count=1" \
		>/sys/class/infiniband_srp/srp-rxe1-1/add_target
}

guest() {
	wait_for 120 has_queue_pairs rxe0 0
	recorder_start --completions
	serve_srp
	wait_for 120 grep -q ib_srp: "$TRACING/kprobe_events"
	sleep 1
	connect_srp
	queue_pairs rxe1 >/run/victim
	inject rxe1 bad-key
	echo '0 0 0' | timeout 60 tee /sys/class/scsi_host/host*/scan || true
	sleep 15
	record_stop
	echo 1 | tee /sys/class/srp_remote_ports/*/delete
	cp /run/victim .
}

verify() {
	fired trace.dat wc_error
	lost_to trace completion_error
	# A registration shares its handler with the invalidation that follows it.
	finds 'trace.dat trace.txt' connection_lost ".summary |
		test(\"^MW_BIND_ERR in ib_srp's srp_.*_err_done, on qp $(<victim), vendor error 0x78\")"
}

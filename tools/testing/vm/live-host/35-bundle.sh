# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A bundle of a live host has its status and log; redacted, it has none of the host's names.

guest() {
	local name

	serve
	name=$(uname -n)
	echo plantedhost >/proc/sys/kernel/hostname
	mkdir -p /run/export/plantedexport /run/plantedmount
	cp /run/export/data /run/export/plantedexport/plantedfile
	cp "$(command -v dd)" /run/plantedprogram
	mount -t nfs -o vers=3,proto=rdma,port=20049,nolock "$ADDR:/run/export/plantedexport" /run/plantedmount
	echo "<3>rpcrdma: connection to $ADDR:20049 closed (-103)" >/dev/kmsg
	rdmatrace record -o planted.dat -- /run/plantedprogram if=/run/plantedmount/plantedfile \
		of=/dev/null bs=4k count=10 iflag=direct status=none
	rdmatrace bundle -o plain.tar planted.dat
	rdmatrace bundle --redact -o redacted.tar planted.dat
	rdmatrace bundle --redact -o unrecorded.tar
	echo "$name" >/proc/sys/kernel/hostname
	umount /run/plantedmount
}

verify() {
	local name server

	for name in plain redacted unrecorded; do
		mkdir -p $name
		tar xf $name.tar -C $name
		rdmatrace report --json $name.tar >$name.json
	done
	assert_grep plantedmount plain/status.txt
	assert_grep "connection to $ADDR" plain/status-log.txt
	refute grep -raE 'planted|192\.0\.2|rxe[0-9]|rdma[01]\b|fe80' redacted unrecorded
	assert_eq "$(query redacted.json 'd["requests"], kinds')" "$(query plain.json 'd["requests"], kinds')"
	server=$(query redacted.json 'd["connections"][0]["server"]["address"]')
	assert_grep "connection to $server:20049" redacted/status-log.txt
	assert_grep "\\b$server\\b" redacted/status.txt
	assert_eq "$(query unrecorded.json '"connection_lost" in kinds')" True "the log's finding"
}

# SPDX-License-Identifier: GPL-2.0

guest() {
	/src/scripts/demo/guest
}

# completed PROTOCOL OP: how many the report counts.
completed() {
	jq --arg protocol "$1" --arg op "$2" \
		'[.operations[] | select(.protocol == $protocol and .op == $op).completed] | add' report.json
}

verify() {
	"$TOP/scripts/demo/show" . >shown
	for event in xprtrdma_read_chunk xprtrdma_write_chunk 'rnbd_clt_\w+' 'rtrs_srv_\w+' \
		nvme_rdma_ctrl_open nvme_rdma_reg_done nvme_rdma_wc_flush nvmet_rdma_read; do
		assert_grep "^[0-9.]+: $event: " shown
	done
	assert_grep ': xprtrdma_\w+: .*status=SUCCESS.* post_to_cqe_ns=' shown
	assert_grep ': rtrs_clt_\w+: .*status=SUCCESS.* post_to_cqe_ns=' shown

	rdmatrace report --json trace.dat >report.json
	assert_eq "$(completed nfs WRITE)" 16 "NFS writes"
	assert_eq "$(completed nfs READ)" 16 "NFS reads"
	assert_eq "$(completed rnbd WRITE)" 16 "RNBD writes"
	rdmatrace report --json verbs >report.json
	assert_eq "$(completed verbs SEND)" 100 "sends"
}

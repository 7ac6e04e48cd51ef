#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A site's worth of NFS connections and requests is held whole, or said to be partial.
# shellcheck disable=SC2016,SC2154

load ../streams/common

site() {
	"$ROOT/tools/testing/streams/make-site" "$@"
}

@test "each of 32,000 connections has its own requests and port" {
	site 64000 --accepts >site.txt
	rdmatrace report --json site.txt | holds '.partial == false and ('"$FAULTS"') == "-" and
		(.connections | length == 32000 and all(
			(.client.address | split(".") | map(tonumber) | .[2] * 250 + .[3] - 1) as $client |
			(($client * 16 + .client.port - 1024) % 7 * 1000 + 103000) as $usual |
			.completed == 2 and .reconnects == 0 and
			([.latency_ns.min, .latency_ns.max] | all(. == $usual or . == $usual + 5000))))'
}

@test "connections are told apart with no accept and no address" {
	site 15000 --clients 5000 --nconnect 1 | grep -v svc_process | rdmatrace report --json - |
		holds '.partial == false and (.connections | length == 5000 and all(.completed == 3))'
}

@test "a backlog of 250,000 keeps every wait" {
	site 250000 --nconnect 1 --stall | rdmatrace report --json - |
		holds '.partial == false and .requests.completed == 250000 and
			.requests.latency_ns.min == 5000103000 and .requests.latency_ns.max == 5000114000'
}

@test "past the limit on a backlog or on connections, the results are partial" {
	awk 'BEGIN {
		print "nfsd-9 [000] 1.000000: svcrdma_decode_rqst: cq.id=2 cid=0 xid=0x00000001 vers=1"
		for (i = 0; i <= 262144; i++)
			printf "kworker-8 [000] 1.%06d: svcrdma_wc_recv: cq.id=%d cid=%d\n", i, i / 128, i % 128
	}' >backlog.txt
	run -2 rdmatrace diagnose backlog.txt
	[[ $output == *"more than 262144 calls waiting"* ]]

	site 65600 --clients 4100 >many.txt
	run -2 --separate-stderr rdmatrace report --json many.txt
	[[ $stderr == *"more than 65536 connections"* ]]
	holds '.partial and .requests.completed == 65600 and (.connections | all(.completed == 1))' <<<"$output"
}

@test "255 clients' files and their server's are joined, each on its own connection" {
	PYTHONPATH=$ROOT/tools/testing/streams python3 -B - <<-'EOF'
		from nfs import Host, Mount

		hosts = [Host(offset=7e6 * number) for number in range(256)]
		for number, host in enumerate(hosts[1:]):
		    mount = Mount(host, hosts[0], number, cq=1)
		    mount.server_cq, mount.address = 2 * number + 1, f"10.1.0.{number + 1}"
		    mount.series(number, 8)
		for number, host in enumerate(hosts):
		    with open(f"host-{number:03}.txt", "w", encoding="utf-8") as out:
		        host.write(out)
	EOF
	rdmatrace report --json host-*.txt | holds '.partial == false and .requests.completed == 2040 and
		(.connections | length == 255 and all(.completed == 8 and .sides == "both") and
			(map(.client.address) | unique | length == 255))'
}

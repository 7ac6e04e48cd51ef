# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A slow disk behind RNBD. Either host may have our events, or only the stock ones.

server() {
	mkdir server
	record_start "${RNBD_EVENTS[@]}" -C tai
	signal recording
	await normal
	disk slow 150
	signal slow
	await written
	disk sound
	signal sound
	await unmapped
	record_stop server/trace.dat
}

guest() {
	mkdir client
	record_start "${RNBD_EVENTS[@]}"
	await recording
	rnbd_map_device /dev/dm-0
	normal_io /dev/rnbd0
	signal normal
	await slow
	write_blocks /dev/rnbd0 12 8k
	signal written
	await sound
	read_blocks /dev/rnbd0 20 16k
	cp /sys/block/rnbd0/stat .
	rnbd_unmap_device
	signal unmapped
	record_stop client/trace.dat
}

verify() {
	local client server files stat view

	read -ra stat <./stat
	for client in both stock-both; do
		for server in both stock-both; do
			view=$client+$server
			files=("client/$(cd client && view_file $client)"
				"server/$(cd server && view_file $server)")
			rdmatrace report --json "${files[@]}" >$view.report.json
			cp $view.report.json $view.diagnose.json
			assert_eq "$(operation $view READ .completed)" "${stat[0]}" "$view: reads"
			assert_eq "$(operation $view WRITE .completed)" 52 "$view: writes"
			assert_eq "$(reported $view .requests.both_sides)" \
				"$(reported $view .requests.completed)" "$view: joined requests"
			assert_eq "$(reported $view '.connections | length')" 1 "$view: paths"
			# The server's clock counts from 1970, the client's from its boot.
			assert_eq "$(reported $view '.hosts[1].clock_offset_ns > 1e18')" true "$view: offset"
			finds $view slow_server '.requests >= 12'
			# Two guests cannot share a counted clock, and the host's scheduler is their wire.
			check $view 'all(.kind | IN("slow_server", "slow_network"))' "another fault"
		done
	done
}

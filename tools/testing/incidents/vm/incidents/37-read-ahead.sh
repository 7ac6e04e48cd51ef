# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: after small reads, one program copies a large file through the page cache.

guest() {
	head -c 48M /dev/zero >/run/export/large
	begin
	load shell read /run/nfs/1 4096 10 1
	settle
	cp /run/nfs/large /run/nfs/copy
	end
	rm /run/export/{large,copy}
}

verify() {
	healthy shell
}

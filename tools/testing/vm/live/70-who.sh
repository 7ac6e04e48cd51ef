# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Requests carry their process, user, job, mount and export, from the first one on; with the
# full profile, their file. Two mounts share one server, and so one connection.

TIMEOUT=600
JOB=/run/cgroup/slurmstepd.scope/job_4711/step_0
POD_UID=0f3c2a1e-5b7d-4c1a-9e2f-8a6b4d3c9d1e
POD=/run/cgroup/kubepods/besteffort/pod$POD_UID/app

# as USER CGROUP COMMAND...
as() {
	mkdir -p "$2"
	echo $BASHPID >"$2/cgroup.procs"
	exec setpriv --reuid "$1" "${@:3}"
}

# Two threads with names of their own read 15 blocks each. They stay until "done", since the
# recorder finds the files of a process through a thread that is still there.
threaded_reader() {
	as nobody $JOB python3 -IS -c '
import mmap, os, sys, threading
fd = os.open("/run/nfs/with space", os.O_RDONLY | os.O_DIRECT)
def read():
    open("/proc/thread-self/comm", "w").write("helper")
    for block in range(15):
        os.preadv(fd, [mmap.mmap(-1, 4096)], block * 4096)
    finished.release()
    threading.Event().wait()
finished = threading.Semaphore(0)
for _ in range(2):
    threading.Thread(target=read, daemon=True).start()
    finished.acquire()
print(os.getpid(), flush=True)
open("/run/done").read()' >reader.pid
}

# Five writers that are gone in a moment.
brief_writers() {
	as daemon $POD bash -c '
	for i in 1 2 3 4 5; do
		dd if=/dev/zero of=/run/disk/data bs=4k count=1 oflag=direct conv=notrunc status=none
	done
	echo >/run/written
	read -r </run/done'
}

guest() {
	local name

	nfs_reload stock
	nfs_mount 3
	freezable_mount
	head -c 64K /dev/urandom >"/run/export/with space"
	chmod a+rw "/run/export/with space" /run/export/disk/data
	mkdir /run/cgroup
	mount -t cgroup2 none /run/cgroup
	mkfifo -m 666 /run/done /run/written

	start top top --batch --interval 2s
	start full record --profile full -o /run/full.dat
	start default record -o /run/default.dat
	start flight record --trigger error --before 1h --after 0 -o /run/who
	threaded_reader &
	brief_writers &
	read -r </run/written
	wait_for 120 test -s reader.pid
	await_lines 1 '^python3 +nobody +slurm:4711' top.out
	kill -USR1 "${PID[flight]}"
	await_lines 1 'wrote' flight.err
	for name in top full default flight; do
		stop $name
	done
	echo >/run/done
	wait
	mv /run/{full,default}.dat .
	mv /run/who/*.dat flight.dat
	umount /run/nfs /run/disk /run/cgroup
}

verify() {
	local file keys=(process user job mount export)

	for file in default full flight; do
		assert_eq "$(owners $file.dat READ pid "${keys[@]}")" \
			"$(<reader.pid) python3 nobody slurm:4711 /run/nfs /run/export: 30" "$file: reads"
		assert_eq "$(owners $file.dat WRITE "${keys[@]}")" \
			"dd daemon pod:$POD_UID /run/disk /run/export/disk: 5" "$file: writes"
	done
	assert_eq "$(owners full.dat READ file)" "/run/nfs/with space: 30"
	assert_eq "$(owners default.dat READ tid | wc -l)" 2 threads
}

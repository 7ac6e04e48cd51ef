.. SPDX-License-Identifier: GPL-2.0

``--since`` *TIME*, ``--until`` *TIME*
  Only requests that began at or after, or before, *TIME*. It is a clock time
  (``14:02``, ``14:02:11.5``, ``'2025-03-01 14:02'``), a timestamp as the trace prints it
  (``22.6``), or a time from the trace's start (``+5s``). A clock time is local unless it ends
  in ``Z`` or an offset, and needs a trace that has the time of day, as those of
  ``rdmatrace record`` do. Without a date, it is on the day nearest to the trace.

``--peer`` *HOST*\[:*PORT*], ``--peer`` *ADDRESS*/*BITS*
  Only connections with this address, or one in this subnet, at either end. With a port,
  put an IPv6 address in brackets. *HOST* may also be the name of a host that made one of
  the recordings. No name is looked up.

``--connection`` *N*
  Only the connection that ``report`` calls ``#``\ *N*.

``--op`` *OP*\[,\ *OP*...]
  Only these operations, in upper or lower case.

``--pid`` *PID*
  Only the requests of this process with all its threads, or of this one thread. A trace
  that does not tell them apart has only threads.

``--redact``
  Replace addresses, names, kernel pointers and keys with stand-ins such as ``host1``.

``--rnbd-major`` *N*
  Count ``block`` events of this major number as RNBD requests. A stock client's trace
  does not name the driver; ``grep rnbd /proc/devices`` there gives the number.
  ``rdmatrace record`` notes it by itself.

``--nvme`` *NAME*\[,\ *NAME*...]
  Count these NVMe controllers as RDMA's: ``nvme1`` on a host; ``nvmet7`` for a target's
  controller 7, or ``nvmet`` for all. A stock trace that begins after the connect does not
  name the transport; ``/sys/class/nvme/*/transport`` does. ``rdmatrace record`` notes it by
  itself.

``-h``, ``--help``; ``-V``, ``--version``
  Print a summary of the options, or the version.

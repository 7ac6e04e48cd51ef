.. SPDX-License-Identifier: GPL-2.0

``--since`` *TIME*, ``--until`` *TIME*
  Only requests that began at or after, or before, *TIME*. It is a timestamp as the
  trace prints it (``22.6``), or a time from the trace's start (``+5s``).

``--peer`` *HOST*\[:*PORT*]
  Only connections with this address at either end. With a port, put an IPv6 address
  in brackets.

``--connection`` *N*
  Only the connection that ``report`` calls ``#``\ *N*.

``--op`` *OP*\[,\ *OP*...]
  Only these operations, in upper or lower case.

``--pid`` *PID*
  Only the requests of this process, where the trace names it.

``--redact``
  Replace addresses, names, kernel pointers and keys with stand-ins such as ``host1``.

``--rnbd-major`` *N*
  Count ``block`` events of this major number as RNBD requests. A stock client's trace
  does not name the driver; ``grep rnbd /proc/devices`` there gives the number.
  ``rdmatrace record`` notes it by itself.

``-h``, ``--help``; ``-V``, ``--version``
  Print a summary of the options, or the version.

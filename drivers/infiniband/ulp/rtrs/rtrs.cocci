// SPDX-License-Identifier: GPL-2.0

// Only the client and the server know which trace system the path is in.
@r_qp_event@
@@
 qp_event_handler(...)
 {
	...
+	con->path->trace.qp_event(con, ev);
	switch (ev->event) {
	default: ...
	}
 }

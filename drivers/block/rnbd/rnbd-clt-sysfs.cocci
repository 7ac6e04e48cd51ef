// SPDX-License-Identifier: GPL-2.0

@r_include@
@@
 #include "rnbd-clt.h"
+#include "rnbd-clt-events.h"

@r_map_failed@
@@
	ret = PTR_ERR(dev);
+	trace_rnbd_clt_map_failed(sessname, pathname, ret);

// SPDX-License-Identifier: GPL-2.0

/* patch: rtrs_fastreg */
@r_mr@
@@
 struct rtrs_srv_mr {
	...
	struct sg_table sgt;
+	struct rtrs_reg_signal reg_signal;
	...
 };

/* patch: end */
@r_path@
@@
 struct rtrs_srv_path {
	...
	bool established;
+	u8 hca_port;
	...
 };

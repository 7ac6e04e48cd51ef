/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A probe event: what a function of a stock module is given, recorded as it is entered.
 *
 * Probe only what is rare, and only a function that is called through a pointer or from
 * another file. The compiler may copy any other into its callers, and the probe then
 * attaches and never fires.
 *
 * A field's path starts at an argument, and takes steps that are looked up in BTF:
 *
 *	$1		the first argument
 *	member		of the struct that this is, or points to
 *	member[2]	an element of that array
 *	outer<member	the struct "outer" whose member this is, as container_of() gives
 *	>next		the struct "next" that lies directly behind this one
 *	(type)		the struct that this void pointer points to
 *
 * as in "$1.rpcrdma_xprt<rx_xprt.rx_ep.re_id.qp.qp_num".
 *
 * The kernel reads these without risk. But where a pointer is NULL it leaves whatever was
 * in the buffer, so record each one that can be, and test it in the filter.
 */
#ifndef RDMATRACE_MODEL_PROBE_H
#define RDMATRACE_MODEL_PROBE_H

#include "lib/base.h"

/* Each run has a group of its own in tracefs. In a trace, all have this name. */
#define PROBE_SYSTEM		"rdmatrace"
#define PROBE_FIELDS_MAX	14

enum probe_value {
	PROBE_NUMBER,
	PROBE_STRING,
	PROBE_POINTER,
};

struct probe_field {
	const char *name, *path;
	enum probe_value value;
};

struct probe_spec {
	const char *name;		/* of the event */
	const char *module;
	/*
	 * Or NULL for each completion handler of the modules that use @module. The event
	 * then has "module" and "handler" too, and is taken only if the user asks for it.
	 */
	const char *function;
	const char *tells;		/* what is hidden without it */
	struct probe_field fields[PROBE_FIELDS_MAX];
	const char *filter;		/* for the kernel, or NULL */
	const char *peer_field;		/* the one that --peer is compared with, or NULL */
	bool only_in_some_kernels;	/* so it is no surprise if @function is missing */
};

#endif

// SPDX-License-Identifier: GPL-2.0
/* Stands in for input/ctf/ in a build without libbabeltrace2, which needs its plug-ins. */
#include "input/reader.h"
#include "lib/files.h"

struct source *ctf_open(const char *folder, bool temporary, const struct event_table *wanted,
			bool all_fields, char **error)
{
	if (temporary)
		remove_tree(folder);
	*error = xstrdup("this rdmatrace was built without libbabeltrace2, and cannot read CTF; "
			 "install the rdmatrace package, or libbabeltrace2-dev (libbabeltrace2-devel) "
			 "and then run 'make tools'");
	return NULL;
}

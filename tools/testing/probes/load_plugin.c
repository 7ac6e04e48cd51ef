// SPDX-License-Identifier: GPL-2.0
/*
 * load_plugin LIBRARY ARGUMENT: twice load LIBRARY privately, run its main() and
 * unload it. Only LIBRARY links to libibverbs, as with the transports of UCX and MPI.
 */
#include <dlfcn.h>

#include "common.h"

int main(int argc, char **argv)
{
	for (int i = 0; i < 2; i++) {
		void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
		int (*plugin_main)(int count, char **arguments);

		check(plugin);
		plugin_main = dlsym(plugin, "main");
		check(plugin_main && !plugin_main(argc - 1, argv + 1) && !dlclose(plugin));
	}
	return 0;
}

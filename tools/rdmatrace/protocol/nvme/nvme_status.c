// SPDX-License-Identifier: GPL-2.0
/* NVMe over Fabrics as it is now: this host's controllers, and what it offers as a target. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "lib/files.h"
#include "model/status.h"
#include "protocol/nvme/nvme.h"

static bool is_fabric(const struct status_storage *storage)
{
	return !strcmp(storage->transport, "rdma") || !strcmp(storage->transport, "tcp");
}

static void add_controller(struct status_list *list, const char *folder)
{
	struct status_storage controller = storage_new(PROTOCOL_NVME, SIDE_CLIENT, "controller",
						       basename(folder));
	char address[STATUS_PATH], *disks;
	const char *state = controller.state;

	status_read(controller.transport, "%s/transport", folder);
	if (!is_fabric(&controller))
		return;
	/* "traddr=192.0.2.1,trsvcid=4420" */
	if (status_read(address, "%s/address", folder) && strchr(address, '='))
		status_print(controller.peer, "%.*s", (int)strcspn(strchr(address, '=') + 1, ",%"),
			     strchr(address, '=') + 1);
	status_read(controller.source, "%s/subsysnqn", folder);
	/* Every target's discovery service has the same name. */
	if (!strstr(controller.source, "nvmexpress.discovery"))
		status_copy(controller.group, controller.source);
	status_read(controller.state, "%s/state", folder);
	if (!strcmp(state, "live"))
		controller.health = STORAGE_UP;
	else if (!strcmp(state, "connecting") || !strcmp(state, "resetting") || !strcmp(state, "dead"))
		controller.health = STORAGE_DOWN;
	disks = xasprintf("%s/nvme*n*", folder);
	storage_add(list, &controller, strcmp(controller.transport, "rdma") ? NULL : disks);
	free(disks);
}

static void add_namespace(struct status_list *list, const struct status_storage *subsystem,
			  const char *folder)
{
	struct status_storage namespace = *subsystem;
	char text[STATUS_NAME];
	struct stat device;
	bool is_disk;

	status_copy(namespace.kind, "namespace");
	status_copy(namespace.group, subsystem->name);
	status_read(namespace.name, "%s/device_path", folder);
	status_read(text, "%s/enable", folder);
	status_copy(namespace.state, *text == '1' ? "enabled" : "disabled");
	status_print(namespace.detail, "nsid %s", basename(folder));
	/* A file could be on a file system that hangs. */
	is_disk = !strncmp(namespace.name, "/dev/", strlen("/dev/")) &&
		  !stat(namespace.name, &device) && S_ISBLK(device.st_mode);
	if (is_disk)
		status_print(text, "/sys/dev/block/%u:%u", major(device.st_rdev),
			     minor(device.st_rdev));
	storage_add(list, &namespace, is_disk ? text : NULL);
}

/* @link is ".../ports/1/subsystems/NQN". A subsystem's namespaces are listed once. */
static void add_subsystem(struct status_list *list, const char *link, char **listed)
{
	struct status_storage subsystem = storage_new(PROTOCOL_NVME, SIDE_SERVER, "subsystem",
						      basename(link));
	int port_length = (int)(strstr(link, "/subsystems/") - link);
	char service[STATUS_WORD], *key = xasprintf("/%s/", basename(link));
	glob_t namespaces = {};

	status_read(subsystem.transport, "%.*s/addr_trtype", port_length, link);
	status_read(service, "%.*s/addr_trsvcid", port_length, link);
	status_read(subsystem.source, "%.*s/addr_traddr", port_length, link);
	status_print(subsystem.detail, "port %s", service);
	status_copy(subsystem.state, "listening");
	if (is_fabric(&subsystem))
		storage_add(list, &subsystem, NULL);
	if (!strcmp(subsystem.transport, "rdma") && !strstr(*listed ?: "", key)) {
		list_append(listed, "", "%s", key);
		namespaces = find_paths("%s/namespaces/*", link);
	}
	*subsystem.source = '\0';
	for (size_t i = 0; i < namespaces.gl_pathc; i++)
		add_namespace(list, &subsystem, namespaces.gl_pathv[i]);
	globfree(&namespaces);
	free(key);
}

void nvme_read_status(struct status_sink *sink)
{
	glob_t controllers = find_paths("/sys/class/nvme/nvme*");
	glob_t links = find_paths("/sys/kernel/config/nvmet/ports/*/subsystems/*");
	struct status_list list = {};
	char *listed = NULL;

	for (size_t i = 0; i < controllers.gl_pathc; i++)
		add_controller(&list, controllers.gl_pathv[i]);
	for (size_t i = 0; i < links.gl_pathc; i++)
		add_subsystem(&list, links.gl_pathv[i], &listed);
	if (path_exists("/sys/module/nvmet_rdma") && !path_exists("/sys/kernel/config/nvmet"))
		status_put_gap(sink, false, "the NVMe target's subsystems", "configfs is not mounted");
	storage_watch(&list, sink);
	globfree(&controllers);
	globfree(&links);
	free(listed);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Which requests went to one server, so that its fault is one finding. A server is
 * known by its address, but may have several. Two are one server's if they lead to one
 * disk or export of a host, or if that server's own trace has both. Its own trace need
 * not show an address at all; its clients' traces do.
 *
 * For example, a host reaches nvme0n1 at 10.0.0.1 and at 10.0.1.1. When the disk is
 * slow, the requests on both paths make one episode.
 */
#include "analysis/findings/baseline.h"

/* What is known to be, or to be on, one server. */
enum server_mark {
	SERVER_ADDRESS,
	SERVER_HOST,
	SERVER_DISK,
	SERVER_EXPORT,
};

struct server_name {
	struct entry entry;
	struct server_name *same;	/* another name of that server, or NULL in the last */
	unsigned int number;		/* of the last; from 1 */
};

/* There are at most two for each class, and the classes have a limit. */
static struct server_name *server_named(struct table *names, const struct request_class *class,
					enum server_mark mark, const char *text)
{
	unsigned int host = mark == SERVER_EXPORT ? class->export_host : class->host;
	u64 key = key_pair(mark == SERVER_ADDRESS ? 0 : host, class->protocol << 2 | mark);
	struct server_name *name = table_get(names, key, (uintptr_t)text) ?:
				   table_new(names, sizeof(*name), UINT32_MAX, key, (uintptr_t)text);

	for (; name->same; name = name->same)
		name->same = name->same->same ?: name->same;
	return name;
}

static void join_addresses(struct table *names, const struct request_class *class)
{
	struct server_name *address, *other;

	if (!class->server || !protocol_info(class->protocol)->in_kernel)
		return;
	if (class->sides == SIDE_SERVER)
		other = server_named(names, class, SERVER_HOST, NULL);
	else if (class->disk)
		other = server_named(names, class, SERVER_DISK, class->disk);
	else if (class->sides == SIDE_BOTH && class->export)
		other = server_named(names, class, SERVER_EXPORT, class->export);
	else
		return;
	address = server_named(names, class, SERVER_ADDRESS, class->server);
	if (other != address)
		other->same = address;
}

/* In order of appearance, a later protocol's first. */
void number_servers(const struct ledger *ledger, uintptr_t *numbers)
{
	const char *addresses[PROTOCOL_COUNT] = {};
	bool several[PROTOCOL_COUNT] = {};
	const struct request_class *class;
	struct table names = {};
	unsigned int count = 0;

	table_for_each(class, &ledger->classes, entry) {
		const char **address = &addresses[class->protocol];

		if (class->server && class->sides & SIDE_SERVER) {
			several[class->protocol] |= *address && *address != class->server;
			*address = class->server;
		}
		join_addresses(&names, class);
	}
	table_for_each(class, &ledger->classes, entry) {
		const char *address = class->server;
		struct server_name *server;

		if (!address && class->sides & SIDE_SERVER && !several[class->protocol])
			address = addresses[class->protocol];
		server = server_named(&names, class, address ? SERVER_ADDRESS : SERVER_HOST, address);
		server->number = server->number ?: ++count;
		numbers[class->number] = (PROTOCOL_COUNT - class->protocol) * LEDGER_CLASSES_MAX +
					 server->number - 1;
	}
	table_delete_all(&names);
}

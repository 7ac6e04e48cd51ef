// SPDX-License-Identifier: GPL-2.0
/* Keeps what the recorder noted of devices, ports and storage, for reports to show. */
#include <string.h>

#include "protocol/recording_state.h"

static bool split(char *value, char **words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = strsep(&value, " ");
	for (size_t i = 0; words[count - 1] && i < count; i++)
		unescape_word(words[i]);
	return words[count - 1];
}

static void keep(struct recorded_host *host, const char *kind, const char *name, char *value)
{
	char *title = xasprintf("%s %s", kind, name);

	recording_set_keyed(host, title, value);
	free(title);
	free(value);
}

/* "mlx5_0 mlx5_core 22.39.1002 MT4125" */
void recording_read_device(struct recorded_host *host, char *value)
{
	char *words[4];

	if (split(value, words, ARRAY_SIZE(words)))
		keep(host, "adapter", stand_in(SECRET_DEVICE, words[0]),
		     xasprintf("%s, driver %s, firmware %s", words[3], words[1], words[2]));
}

/* "mlx5_0/1 Ethernet 4096 eth2" */
void recording_read_link(struct recorded_host *host, char *value)
{
	char *words[4], *number, *name;

	if (!split(value, words, ARRAY_SIZE(words)))
		return;
	number = words[0];
	strsep(&number, "/");
	name = xasprintf("%s/%s", stand_in(SECRET_DEVICE, words[0]), number ?: "1");
	keep(host, "link", name, xasprintf("%s, MTU %s, interface %s", words[1], words[2],
					   stand_in(SECRET_DEVICE, words[3])));
	free(name);
}

bool recorded_storage_parse(struct recorded_storage *storage, char *value)
{
	char *words[8];

	if (!split(value, words, ARRAY_SIZE(words)))
		return false;
	*storage = (struct recorded_storage){
		.side = strcmp(words[1], "server") ? SIDE_CLIENT : SIDE_SERVER,
		.down = !strcmp(words[2], "down"),
		.kind = words[3],
		.transport = words[4],
		.state = words[5],
		.peer = strcmp(words[6], "-") ? words[6] : NULL,
		.name = words[7],
	};
	while (storage->protocol < PROTOCOL_COUNT &&
	       strcmp(protocol_name(storage->protocol), words[0]) != 0)
		storage->protocol++;
	return storage->protocol < PROTOCOL_COUNT;
}

void recording_read_storage(struct recorded_host *host, char *value)
{
	struct recorded_storage storage;
	char *kind, *name;
	bool has_peer;

	if (!recorded_storage_parse(&storage, value))
		return;
	/* The paths of a session differ only in their peers. */
	has_peer = storage.peer && strcmp(storage.peer, storage.name) != 0;
	kind = xasprintf("%s %s", protocol_name(storage.protocol), storage.kind);
	name = xasprintf("%s%s%s", stand_in(*storage.name == '/' ? SECRET_PATH :
					    storage.peer && !has_peer ? SECRET_HOST : SECRET_NAME,
					    storage.name),
			 has_peer ? " with " : "", has_peer ? stand_in(SECRET_HOST, storage.peer) : "");
	keep(host, kind, name, xasprintf("transport %s, state %s", storage.transport, storage.state));
	free(kind);
	free(name);
}

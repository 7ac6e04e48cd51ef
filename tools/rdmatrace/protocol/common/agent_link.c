// SPDX-License-Identifier: GPL-2.0
/* The connections of an agent. Every record has their addresses, so none needs announcing. */
#include <stdlib.h>

#include "protocol/common/agent.h"

/* Links whose end was lost are all that could pile up, and the oldest goes first. */
#define LINKS_MAX	65536

static enum side side_of(const struct agent_record *record)
{
	return record->flags & AGENT_LOCAL  ? SIDE_BOTH :
	       record->flags & AGENT_SERVER ? SIDE_SERVER :
					      SIDE_CLIENT;
}

static void offer_link(struct agent *agent, struct agent_link *link)
{
	table_add(&agent->vacancies, &link->vacancy, link->connection->sides == SIDE_SERVER,
		  (uintptr_t)connection_peer(link->connection)->host);
}

static void delete_link(struct agent *agent, struct agent_link *link)
{
	table_remove(&agent->vacancies, &link->vacancy);
	table_delete(&agent->links, link);
}

static struct agent_link *new_link(struct agent *agent, struct connection *connection)
{
	static const enum phase phases[] = {
		[CONNECTION_UP] = PHASE_UP,
		[CONNECTION_CONNECTING] = PHASE_CONNECTING,
		[CONNECTION_LOST] = PHASE_DOWN,
		[CONNECTION_CLOSED] = PHASE_CLOSED,
	};
	struct agent_link *link;

	if (table_count(&agent->links) == LINKS_MAX)
		delete_link(agent, (struct agent_link *)agent->links.oldest);
	link = table_new(&agent->links, sizeof(*link), LINKS_MAX, 0, connection->number);
	link->connection = connection;
	link->life = LIFE_ASSUMED_UP;
	link->life.phase = phases[connection->state];
	link->life.lost = connection->state == CONNECTION_LOST;
	return link;
}

void agent_start(struct agent *agent, struct session *session, enum protocol_id protocol,
		 const struct protocol_agent *ops)
{
	*agent = (struct agent){ .session = session, .protocol = protocol, .ops = ops };
	for (struct connection *each = session_connections(session); each; each = each->next)
		if (each->protocol == protocol && !each->same_as && each->state != CONNECTION_CLOSED)
			offer_link(agent, new_link(agent, each));
}

void agent_stop(struct agent *agent)
{
	while (agent->links.oldest)
		delete_link(agent, (struct agent_link *)agent->links.oldest);
	table_delete_all(&agent->walked);
	free(agent->pending);
	*agent = (struct agent){};
}

struct agent_link *agent_find_link(struct agent *agent, const struct agent_record *record)
{
	struct agent_link *link = record->connection ?
				  table_get(&agent->links, record->connection, 0) : NULL;

	if (link && link->freed_ns)
		link->walks_missed = 0;
	return link;
}

static void learn_address(struct address *address, const u8 *sockaddr)
{
	struct address read;

	if (address_from_sockaddr(&read, sockaddr, AGENT_SOCKADDR_BYTES))
		*address = read;
}

static struct agent_link *open_link(struct agent *agent, const struct agent_record *record)
{
	bool on_server = side_of(record) == SIDE_SERVER;
	struct address peer = {};
	struct agent_link *link, *earlier;

	learn_address(&peer, on_server ? record->names.client : record->names.server);
	earlier = owner_of(table_find(&agent->vacancies, on_server, (uintptr_t)peer.host),
			   struct agent_link, vacancy);
	/* That stays for a while, since a call can outlast its connection. */
	if (earlier) {
		table_remove(&agent->vacancies, &earlier->vacancy);
		earlier->continued_ns = (s64)record->time_ns;
		earlier->freed_ns = earlier->freed_ns ?: earlier->continued_ns;
		earlier->walks_missed = 0;
	}
	link = new_link(agent, earlier ? earlier->connection :
		session_new_connection(agent->session, agent->protocol, 0, side_of(record)));
	table_add(&agent->links, &link->entry, record->connection, 0);
	learn_address(&link->connection->server, record->names.server);
	return link;
}

struct agent_link *agent_get_link(struct agent *agent, const struct agent_record *record)
{
	struct agent_link *link = agent_find_link(agent, record);
	struct connection *connection;

	if (!record->connection)
		return NULL;
	if (link && link->freed_ns && (s64)record->time_ns > link->freed_ns) {
		/* It keeps its place among the vacancies, and gives up the address. */
		if (entry_in_table(&link->vacancy))
			table_add(&agent->links, &link->entry, 0, link->connection->number);
		else
			delete_link(agent, link);
		link = NULL;
	}
	link = link ?: open_link(agent, record);
	connection = link->connection;
	connection->sides |= side_of(record);
	/* The client's account of a connection is the better one. */
	if ((record->flags & AGENT_SERVER) && (record->flags & AGENT_LOCAL))
		return link;
	if (!connection->client.host || record->kind == AGENT_EVENT)
		learn_address(&connection->client, record->names.client);
	if (record->credits)
		connection->credits = record->credits;
	return link;
}

void agent_free_link(struct agent *agent, struct agent_link *link, s64 time_ns, bool may_return)
{
	link->freed_ns = time_ns;
	link->walks_missed = 0;
	if (may_return)
		offer_link(agent, link);
}

void agent_link_up(struct agent *agent, struct agent_link *link, const struct signal_origin *at)
{
	link->notes = (struct link_notes){};
	link->life.refused = false;
	agent->connected_ns = at->time_ns;
	life_up(at);
}

void agent_count_mrs(struct agent *agent, struct agent_link *link, u64 registered)
{
	/* What the first walk finds was registered before the agent came. */
	if (agent->has_walked && registered > link->mrs_registered)
		session_edit_mrs(agent->session, agent->protocol)->registered +=
			registered - link->mrs_registered;
	link->mrs_registered = max64((s64)link->mrs_registered, (s64)registered);
}

struct signal_origin agent_origin(struct agent *agent, struct agent_link *link,
				  const struct agent_record *record)
{
	return (struct signal_origin){
		.session = agent->session,
		.connection = link ? link->connection : NULL,
		.side = record->flags & AGENT_SERVER ? SIDE_SERVER : SIDE_CLIENT,
		.time_ns = (s64)record->time_ns,
		.life = link ? &link->life : NULL,
	};
}

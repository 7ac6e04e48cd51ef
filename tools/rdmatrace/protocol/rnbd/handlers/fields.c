// SPDX-License-Identifier: GPL-2.0
/* How the events spell what the stores hold. */
#include <stdlib.h>

#include "protocol/rnbd/handlers/handlers.h"

#define OP_MASK		0xff
#define ERRNO_MAX	4095

enum message_type {
	MESSAGE_SESS_INFO = 0,
	MESSAGE_OPEN = 2,
	MESSAGE_CLOSE = 5,
};

/*
 * Stock kernels print the operation as if it were flags. Joining the names
 * again gives the number back: WRITE|FLUSH is 3, a discard.
 */
const struct symbol rnbd_ops[] = {
	{ "READ", OP_READ }, { "WRITE", OP_WRITE }, { "FLUSH", OP_FLUSH },
	{ "DISCARD", OP_DISCARD }, { "SECURE_ERASE", OP_SECURE_ERASE },
	{ "WRITE_ZEROES", OP_WRITE_ZEROES },
	{ "SYNC", 0x100 }, { "FUA", 0x200 }, { "PREFLUSH", 0x400 }, { "NOUNMAP", 0x800 }, {}
};

const struct symbol rnbd_messages[] = {
	{ "SESS_INFO", MESSAGE_SESS_INFO }, { "OPEN", MESSAGE_OPEN }, { "CLOSE", MESSAGE_CLOSE }, {}
};

const struct symbol rnbd_directions[] = {
	{ "READ", DIRECTION_READ }, { "WRITE", DIRECTION_WRITE }, {}
};

const struct symbol rtrs_client_states[] = {
	{ "CONNECTING", CLIENT_CONNECTING }, { "CONNECTING_ERR", CLIENT_CONNECTING_ERR },
	{ "RECONNECTING", CLIENT_RECONNECTING }, { "CONNECTED", CLIENT_CONNECTED },
	{ "CLOSING", CLIENT_CLOSING }, { "CLOSED", CLIENT_CLOSED }, { "DEAD", CLIENT_DEAD }, {}
};

const struct symbol rtrs_server_states[] = {
	{ "CONNECTING", SERVER_CONNECTING }, { "CONNECTED", SERVER_CONNECTED },
	{ "CLOSING", SERVER_CLOSING }, { "CLOSED", SERVER_CLOSED }, { "NONE", 255 }, {}
};

struct content rnbd_content(s64 op, u64 sector, u32 bytes)
{
	op &= OP_MASK;
	if (op == OP_FLUSH)
		return (struct content){ .op = OP_FLUSH };
	return (struct content){ sector, bytes, op <= OP_WRITE_ZEROES ? (enum op)op : OP_UNKNOWN };
}

struct content rnbd_event_content(const struct event *event)
{
	return rnbd_content(event_has(event, SLOT_OP) ? event_number(event, SLOT_OP) : OP_UNKNOWN,
			    event_number(event, SLOT_SECTOR), event_number(event, SLOT_BYTES));
}

struct content rnbd_message_content(const struct event *event)
{
	switch (event_number(event, SLOT_OP)) {
	case MESSAGE_SESS_INFO:
		return (struct content){ .op = OP_SESS_INFO };
	case MESSAGE_OPEN:
		return (struct content){ .op = OP_OPEN };
	case MESSAGE_CLOSE:
		return (struct content){ .op = OP_CLOSE };
	default:
		return (struct content){ .op = OP_UNKNOWN };
	}
}

int rnbd_error(const struct event *event)
{
	s64 error = (s32)event_number(event, SLOT_ERROR);

	return (int)min64(llabs(error), ERRNO_MAX);
}

u32 rnbd_event_dev(const struct event *event)
{
	return make_dev(event_number(event, SLOT_MAJOR), event_number(event, SLOT_MINOR));
}

struct rnbd_session *rnbd_event_sess(struct rnbd *rnbd, const struct event *event)
{
	rnbd_enter(rnbd, event);
	return rnbd_sess_by_id(rnbd, event_number(event, SLOT_SESS));
}

void rnbd_event_describes(struct rnbd_session *sess, const struct event *event)
{
	rnbd_sess_describe(sess, event_string(event, SLOT_SESSNAME),
			   event_number(event, SLOT_DEPTH));
}

struct path *rnbd_event_path(struct rnbd *rnbd, const struct event *event, enum side side)
{
	rnbd_enter(rnbd, event);
	return rnbd_path_by_id(rnbd, event->host, event_number(event, SLOT_SESS),
			       event_number(event, SLOT_PATH), side);
}

struct signal_origin rnbd_event_origin(struct rnbd *rnbd, const struct event *event,
				       enum side side)
{
	return rnbd_origin(rnbd, rnbd_event_path(rnbd, event, side), side);
}

/* "ip:192.0.2.1" or "gid:fe80::1"; an IPv6 address may end in "%interface". */
static const char *path_end(const char *text, size_t length)
{
	const char *colon = memchr(text, ':', length), *scope = memchr(text, '%', length);

	if (scope)
		length = scope - text;
	if (!colon || colon + 1 >= text + length)
		return NULL;
	return intern(colon + 1, text + length - colon - 1);
}

/* Both hosts name a path "CLIENT@SERVER". Stock events copy whatever follows the name, too. */
struct ends rnbd_path_name_ends(const struct event *event)
{
	const struct value *name = &event->values[SLOT_PATHNAME];
	const char *at;
	size_t length;

	if (!event_has(event, SLOT_PATHNAME) || !name->length)
		return (struct ends){};
	length = strnlen(name->bytes, name->length);
	at = memchr(name->bytes, '@', length);
	if (!at)
		return (struct ends){};
	return (struct ends){
		.client = path_end(name->bytes, at - name->bytes),
		.server = path_end(at + 1, name->bytes + length - at - 1),
	};
}

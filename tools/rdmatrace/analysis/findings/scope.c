// SPDX-License-Identifier: GPL-2.0
/* A set of connections, as an array in order of their numbers. */
#include <stdlib.h>

#include "analysis/findings/family.h"

/* Where @connection is, or would go. */
static unsigned int position(const struct scope *scope, const struct connection *connection)
{
	unsigned int low = 0, high = scope->count;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (scope->all[middle]->number < connection->number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool scope_has(const struct scope *scope, const struct connection *connection)
{
	unsigned int at = connection ? position(scope, connection) : scope->count;

	return at < scope->count && scope->all[at] == connection;
}

void scope_add(struct scope *scope, struct connection *connection)
{
	unsigned int at;

	connection = connection_resolve(connection);
	if (!connection || scope_has(scope, connection))
		return;
	if (!scope->count)
		scope->first = connection;
	/* The room doubles whenever the count is a power of two. */
	if (!(scope->count & (scope->count - 1)))
		scope->all = xreallocarray(scope->all, scope->count * 2 ?: 1, sizeof(void *));
	at = position(scope, connection);
	memmove(&scope->all[at + 1], &scope->all[at], (scope->count++ - at) * sizeof(void *));
	scope->all[at] = connection;
}

void scope_merge(struct scope *into, const struct scope *from)
{
	scope_add(into, from->first);
	for (unsigned int i = 0; i < from->count; i++)
		scope_add(into, from->all[i]);
}

bool scopes_meet(const struct scope *a, const struct scope *b)
{
	for (unsigned int i = 0; i < a->count; i++)
		if (scope_has(b, a->all[i]))
			return true;
	return false;
}

void scope_clear(struct scope *scope)
{
	free(scope->all);
	*scope = (struct scope){};
}

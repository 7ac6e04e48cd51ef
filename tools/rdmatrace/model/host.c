// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/host.h"

const char *host_fact(const struct host *host, const char *name)
{
	for (const struct fact *fact = host->facts; fact; fact = fact->next) {
		if (!strcmp(fact->name, name))
			return fact->value;
	}
	return NULL;
}

void host_set_fact(struct host *host, const char *name, const char *value)
{
	struct fact **link = &host->facts;

	name = intern_string(name);
	while (*link && (*link)->name != name)
		link = &(*link)->next;
	if (!*link)
		*link = xzalloc(sizeof(**link));
	free((*link)->value);
	(*link)->name = name;
	(*link)->value = xstrdup(value);
}

void host_free_facts(struct host *host)
{
	struct fact *fact;

	while ((fact = host->facts)) {
		host->facts = fact->next;
		free(fact->value);
		free(fact);
	}
}

const char *host_name(const struct host *host)
{
	return host_fact(host, "hostname") ?: host->first_source;
}

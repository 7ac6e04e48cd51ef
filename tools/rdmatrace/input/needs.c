// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "input/needs.h"

const struct field_spec *spec_field(const struct event_spec *spec, const char *name, size_t length)
{
	for (int i = 0; i < EVENT_FIELDS_MAX && spec->fields[i].name; i++) {
		const char *known_name = spec->fields[i].name;

		if (*known_name == *name && !strncmp(known_name, name, length) &&
		    !known_name[length])
			return &spec->fields[i];
	}
	return NULL;
}

void needs_init(struct needs *needs, const struct event_spec *spec)
{
	unsigned int count = 0;
	u64 choice = 0;

	*needs = (struct needs){ .spec = spec };
	for (int i = 0; !spec->needs && i < EVENT_FIELDS_MAX && spec->fields[i].name; i++)
		needs->slots |= BIT(spec->fields[i].slot);
	for (const char *at = spec->needs; at && *at; at += strspn(at, " |")) {
		size_t length = strcspn(at, " |");
		const struct field_spec *field = spec_field(spec, at, length);

		if (!field || count == EVENT_FIELDS_MAX - 1)
			die("%s needs a field that it does not list: %s", spec->name, at);
		choice |= BIT(field->slot);
		at += length;
		if (*at == '|')
			continue;
		if (choice & (choice - 1))
			needs->choices[count++] = choice;
		else
			needs->slots |= choice;
		choice = 0;
	}
}

const char *needs_unmet(const struct needs *needs, u64 present)
{
	const struct field_spec *field = needs->spec->fields;
	u64 missing = needs->slots & ~present;

	for (const u64 *choice = needs->choices; !missing && *choice; choice++)
		if (!(*choice & present))
			missing = *choice;
	if (!missing)
		return NULL;
	while (!(missing & BIT(field->slot)))
		field++;
	return field->name;
}

// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "model/cause.h"

const char *cause_name(enum cause cause)
{
#define CAUSE_NAME(id, name) name,
	static const char *const names[] = { FOR_EACH_CAUSE(CAUSE_NAME) };

	return names[cause];
}

// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/findings.h"

struct diagnosis {
	struct session *session;
};

struct diagnosis *diagnosis_new(struct session *session, const struct thresholds *thresholds)
{
	struct diagnosis *diagnosis = xzalloc(sizeof(*diagnosis));

	diagnosis->session = session;
	return diagnosis;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	free(diagnosis);
}

const struct finding *diagnosis_findings(struct diagnosis *diagnosis, unsigned int *count)
{
	*count = 0;
	return NULL;
}

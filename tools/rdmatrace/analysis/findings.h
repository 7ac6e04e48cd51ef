/* SPDX-License-Identifier: GPL-2.0 */
/* Watches a session and says what went wrong, in bounded memory. */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_H
#define RDMATRACE_ANALYSIS_FINDINGS_H

#include "analysis/who.h"
#include "model/advice.h"

enum severity {
	SEVERITY_INFO,
	SEVERITY_WARNING,
	SEVERITY_ERROR,
};

enum finding_kind {
	FINDING_SLOW_SERVER,
	FINDING_SLOW_NETWORK,
	FINDING_SLOW_REMOTE,		/* one of those two; the trace can't tell which */
	FINDING_SERVER_THREADS_BUSY,
	FINDING_CREDIT_STARVED,
	FINDING_CONNECTION_LOST,
	FINDING_CONNECT_REJECTED,
	FINDING_CONNECT_FAILED,
	FINDING_CONNECT_STUCK,
	FINDING_RECONNECT_STORM,
	FINDING_UNANSWERED,
	FINDING_PROTOCOL_ERROR,
	FINDING_IO_ERRORS,
	FINDING_PATH_FAILOVER,
	FINDING_MR_LEAK,
	FINDING_MR_STARVED,
	FINDING_POST_FAILED,
	FINDING_EVENTS_LOST,
	FINDING_BLIND_SPOT,
	FINDING_CALLBACK_DOWN,
	FINDING_RETRY_LATER,
	FINDING_SLOT_STARVED,
	FINDING_ERROR_REPLIES,
	FINDING_CROWDED_OUT,
	FINDING_HOST_STALLED,
	FINDING_PORT_ERRORS,
	FINDING_SLOW_CLIENT,
	FINDING_WAITING_ON_PEER,
	FINDING_KINDS
};

enum recovery {
	RECOVERY_UNKNOWN,		/* or it does not apply */
	RECOVERY_NO,
	RECOVERY_YES,
};

/* Where the evidence puts the fault. */
enum party {
	PARTY_UNKNOWN,
	PARTY_CLIENT,
	PARTY_SERVER,
	PARTY_NETWORK,
};

enum pattern {
	PATTERN_NONE,			/* it has no shape in time */
	PATTERN_STRETCH,
	PATTERN_RECURRING,
	PATTERN_PERIODIC,
	PATTERN_TREND,
	PATTERN_STEADY,
};

enum role {
	ROLE_VICTIM,
	ROLE_SOURCE,
};

struct finding_who {
	enum role role;
	enum group_by kind;
	char *name;
	double share;			/* of the lost time, or for a source of the load */
};

/* Which connections something touched. All zeroes is none. */
struct scope {
	struct connection *first;	/* to be added */
	struct connection **all;
	unsigned int count;
};

#define FINDING_EVIDENCE_MAX	16
#define FINDING_WHO_MAX		8

struct evidence {
	s64 time_ns;			/* UNKNOWN for a fact about the whole incident */
	char *text;
};

struct finding {
	unsigned int id;		/* from 1 */
	unsigned int caused_by;		/* another's id, or 0 */
	enum finding_kind kind;
	enum severity severity;
	const char *headline;		/* its kind's, unless the evidence is weaker */
	const char *word;		/* of the verdict, if not its kind's */
	const char *cause;		/* or NULL */
	enum cause reason;		/* the same, where it is one of these */
	enum party party;
	s64 time_ns, end_ns;
	s64 lost_ns;			/* by all its requests; or UNKNOWN */
	enum pattern pattern;
	s64 period_ns;			/* UNKNOWN unless it is periodic */
	enum recovery recovered;
	struct connection *connection;	/* NULL for several, or none */
	struct scope scope;
	u64 requests;			/* affected; of which: */
	u64 failed, pending, resent, ran_twice;
	struct request_id worst;	/* to show; may be empty */
	char *summary;
	struct evidence evidence[FINDING_EVIDENCE_MAX];
	unsigned int evidence_count;
	struct finding_who who[FINDING_WHO_MAX];
	unsigned int who_count;
	char *advice;
	bool may_be_network;		/* though its kind is not: the ports can settle that */
	u64 incidents;			/* that it tells of: 1, or a storm's losses */
	const char *scope_note;		/* the evidence that counts its connections */
	unsigned int variant;		/* keeps apart repeats that differ in a reason's words */
};

/* A next step, or the topic under which the protocol has one. */
struct advice {
	const char *step;
	enum advice_topic topic;
};

/* A kind that a finding can follow from. */
struct origin {
	enum finding_kind kind;
	const char *advice;		/* in place of the consequence's own */
	bool explains;			/* the consequence is then no fault of its own */
	bool server_wide;		/* it need not be on the same connection */
	bool lends_party;		/* to the consequence */
	enum cause only;		/* if it must have this cause */
	enum cause leads_to;		/* if the consequence must; that may then come later */
};

/* All that is fixed about a kind: a row of findings/kinds.c. */
struct finding_info {
	const char *name;
	const char *word, *headline;	/* the verdict, when it leads: "SLOW", "server" */
	const struct finding_family *family;
	enum party party;		/* unless its evidence says otherwise */
	struct advice advice;
	const struct origin *follows;	/* the most direct cause first */
	bool dated_early;		/* by its requests' start, which can precede its cause */
	bool from_absence;		/* it rests on an event that never came */
	bool ports_explain;		/* their counters and state are evidence for it */
	bool about_recording;		/* and not about what was recorded */
	/* For the family that counts signals: "3 posts refused: DETAIL", or with no noun DETAIL. */
	struct {
		enum signal_kind signal;
		enum severity severity;
		const char *noun, *verb;
		bool once;		/* one finding for the whole trace */
	} counts;
};

struct thresholds {
	double slow_factor;		/* times the trace's own normal */
	s64 slow_server_ns;		/* slow whatever the normal is */
	s64 slow_network_ns;
	s64 slow_queue_ns;
	s64 slow_rate;			/* bytes a second; 0 to go by the link's */
	s64 overdue_ns;
	s64 stuck_ns;
	s64 storm_window_ns;
	s64 storm_count;
	s64 slow_count;			/* fewer slow requests are only info */
};

extern const struct thresholds default_thresholds;

/* Applies "NAME=VALUE". Returns NULL, or a message that the caller frees. */
char *thresholds_set(struct thresholds *thresholds, const char *assignment);

const struct finding_info *finding_info(enum finding_kind kind);
const char *severity_name(enum severity severity);
const char *party_name(enum party party);
const char *pattern_name(enum pattern pattern);	/* NULL for PATTERN_NONE */
const char *role_name(enum role role);

static inline const char *finding_kind_name(enum finding_kind kind)
{
	return finding_info(kind)->name;
}

bool scope_has(const struct scope *scope, const struct connection *connection);

struct diagnosis;

/* Starts to observe @session. Free it before the session is closed or rewound. */
struct diagnosis *diagnosis_new(struct session *session, const struct thresholds *thresholds);
/* For a live session: from now on, new outages push out old ones. */
void diagnosis_forget_old_outages(struct diagnosis *diagnosis);
/* For a service: takes now the memory that the record of requests' times would grow into. */
void diagnosis_reserve_memory(struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);

/*
 * The findings so far: the costliest first, each cause before its consequences,
 * and info last. They last until the next call, which a live session may make
 * at any time.
 */
const struct finding *diagnosis_findings(struct diagnosis *diagnosis, unsigned int *count);

#endif

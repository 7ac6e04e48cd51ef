// SPDX-License-Identifier: GPL-2.0
/* Puts the episodes of one place into words: how much, when, who, and whose fault. */
#include <math.h>
#include <stdlib.h>

#include "analysis/findings/episode.h"

/* One direction is at fault if it lost this many times as much as the other. */
#define ONE_WAY		5
/* Victims are singled out if they lost this share of the time, and had this few healthy ones. */
#define SINGLED_OUT	0.9
#define SPARED		0.5

static const struct {
	enum finding_kind kind;
	const char *phrase;
} places[PLACES] = {
	[PLACE_SERVER] = { FINDING_SLOW_SERVER, "executing on the server" },
	[PLACE_NETWORK] = { FINDING_SLOW_NETWORK, "on the network" },
	[PLACE_REMOTE] = { FINDING_SLOW_REMOTE, "on the network or at the peer" },
	[PLACE_HIDDEN] = { FINDING_SLOW_REMOTE, "in earlier attempts, or out of the trace's sight" },
	[PLACE_THREADS] = { FINDING_SERVER_THREADS_BUSY, "waiting for a server thread" },
	[PLACE_CREDITS] = { FINDING_CREDIT_STARVED, "waiting for a credit" },
	[PLACE_SLOTS] = { FINDING_SLOT_STARVED, "waiting for a session slot" },
	[PLACE_MRS] = { FINDING_MR_STARVED, "waiting for an MR" },
	[PLACE_CONNECTING] = { FINDING_SLOW_REMOTE, "waiting for a connection to be made" },
	[PLACE_SENDING] = { FINDING_SLOW_CLIENT, "on the client, before being sent" },
	[PLACE_FINISHING] = { FINDING_HOST_STALLED, "on the client, after the reply had come" },
	[PLACE_HOST] = { FINDING_HOST_STALLED, "on a host that was not running them" },
};

/* The episodes of one finding, added up. */
struct slow_incident {
	struct diagnosis *diagnosis;
	const struct server_history *server;
	enum place place;
	struct delay_sums sums;
	struct scope scope;
	struct blame victims;
	struct blame spared;		/* like requests that were healthy meanwhile */
	double spared_elsewhere;	/* of them, on other connections */
	double executing;
};

const char *place_phrase(enum place place)
{
	return places[place].phrase;
}

enum pattern episodes_pattern(const struct episode *episodes, unsigned int count, s64 *period_ns)
{
	struct interval *times = xreallocarray(NULL, count, sizeof(*times));
	const struct episode *largest = episodes;
	enum pattern pattern;
	double lost_ns = 0;

	for (unsigned int i = 0; i < count; i++) {
		times[i] = (struct interval){ episodes[i].sums.start_ns, episodes[i].sums.end_ns };
		lost_ns += episodes[i].sums.lost_ns;
		if (episodes[i].sums.lost_ns > largest->sums.lost_ns)
			largest = &episodes[i];
	}
	pattern = pattern_of(times, count, period_ns);
	free(times);
	if (largest->pattern != PATTERN_STRETCH && 2 * largest->sums.lost_ns >= lost_ns &&
	    pattern != PATTERN_PERIODIC)
		return largest->pattern;
	return pattern;
}

struct finding *slow_finding(struct diagnosis *diagnosis, enum finding_kind kind,
			     enum severity severity, const struct delay_sums *sums, enum place place)
{
	struct finding *finding = finding_new(diagnosis, kind, severity, sums->start_ns,
					      sums->end_ns);
	const struct ledger_line *worst = sums->worst->line;

	finding->requests = llround(sums->requests);
	finding->lost_ns = llround(fmin(sums->lost_ns, 9e18));
	finding->worst = request_id(&(struct request){ .tag = worst->worst_tag,
						       .salt = worst->worst_salt });
	finding_note(finding, worst->worst_start_ns, "worst: %s %s, %s %s", worst->class->op,
		     finding->worst.text, format_mean(sums->worst->ns[place], 1).text,
		     places[place].phrase);
	/* A gap is marked at its end, so requests that ended inside it were not left out. */
	if (meets_gap(diagnosis, worst->worst_start_ns, worst->worst_start_ns + worst->worst_ns))
		finding_note(finding, UNKNOWN,
			     "events were lost at that time, so two requests may have been taken for one");
	return finding;
}

static void add_episode(struct slow_incident *incident, const struct episode *episode)
{
	struct baseline *baseline = episode->server->baseline;
	struct request owner;

	baseline->stamp++;
	for_each_member(cohort, episode) {
		owner = ledger_line_owner(cohort->line);
		delay_sums_add(&incident->sums, baseline, cohort, episode->place);
		blame_add(&incident->victims, &owner,
			  cohort->requests * cohort->ns[episode->place]);
		scope_add(&incident->scope, cohort->connection);
		cohort->flow->connection->stamp = baseline->stamp;
	}
	incident->executing += episode->executing * episode->sums.requests;
	for_each_during(cohort, episode) {
		if (cohort->pace != PACE_HEALTHY || strcmp(cohort->class->op,
							   episode->sums.worst->class->op) != 0)
			continue;
		owner = ledger_line_owner(cohort->line);
		blame_add(&incident->spared, &owner, share_during(episode, cohort));
		if (cohort->flow->connection->stamp != baseline->stamp)
			incident->spared_elsewhere += share_during(episode, cohort);
	}
}

/* "; only process archiver was affected", or "". The caller frees it. */
static char *describe_singled_out(const struct slow_incident *incident)
{
	static const enum group_by keys[] = { BY_EXPORT, BY_MOUNT, BY_CLIENT, BY_PROCESS };
	bool disks = protocol_info(incident->server->protocol)->serves_disks;

	for (size_t i = 0; incident->spared.total >= incident->sums.requests &&
			   i < ARRAY_SIZE(keys); i++) {
		const struct blame_share *top = blame_rank(&incident->victims, keys[i], 0);

		/* A slow connection is not its process's doing. */
		if (keys[i] == BY_PROCESS && incident->spared_elsewhere)
			break;
		if (top && blame_share(&incident->victims, keys[i], top->who) >= SINGLED_OUT &&
		    blame_share(&incident->spared, keys[i], top->who) <= SPARED)
			return xasprintf("; only %s %s was affected",
					 keys[i] == BY_MOUNT && disks ? "disk" : group_by_name(keys[i]),
					 who_name(incident->diagnosis->session, top->who,
						  keys[i]).text);
	}
	return xstrdup("");
}

static void note_normal(struct finding *finding, const struct slow_incident *incident)
{
	const struct delay_sums *sums = &incident->sums;
	const struct connection *connection = finding->connection;

	if (incident->place >= PLACES_IN_FLIGHT)
		finding_note(finding, UNKNOWN, "once sent, they took only %s",
			     format_mean(sums->flight_ns, sums->requests).text);
	else if (2 * sums->always_slow >= sums->requests)
		finding_note(finding, UNKNOWN,
			     "the trace has no healthy normal for them; the limit is %s",
			     format_duration(place_threshold(&incident->diagnosis->thresholds,
							     incident->place)).text);
	else if (incident->place != PLACE_THREADS)
		finding_note(finding, UNKNOWN, "normal for such requests in this trace is %s",
			     format_mean(sums->normal_ns, sums->requests - sums->always_slow).text);

	if (incident->place == PLACE_THREADS)
		finding_note(finding, UNKNOWN, "the server was executing %.1f requests at a time",
			     incident->executing / sums->requests);
	if (incident->place == PLACE_CREDITS && connection && known(connection->credits))
		finding_note(finding, UNKNOWN, "the server grants %lld credit%s, and all were in use",
			     connection->credits, plural(connection->credits));
}

/*
 * Time between two hosts' events is the network's only if both were running. A
 * host that is both ends would stall in every stage.
 */
static void judge_network(struct finding *finding, const struct slow_incident *incident)
{
	const struct delay_sums *sums = &incident->sums;
	bool one_clock = sums->worst->ns[PART_TO_SERVER] + sums->worst->ns[PART_TO_CLIENT] > 0;
	double one_way_ns = fmax(sums->to_server_ns, sums->to_client_ns);

	if (one_way_ns * ONE_WAY >= sums->lost_ns &&
	    one_way_ns >= ONE_WAY * fmin(sums->to_server_ns, sums->to_client_ns)) {
		bool inbound = sums->to_server_ns > sums->to_client_ns;

		finding_set_cause(finding, inbound ? CAUSE_TO_SERVER : CAUSE_TO_CLIENT);
		finding_note(finding, UNKNOWN, "the delay is on the way to the %s only",
			     inbound ? "server" : "client");
	}
	if (one_clock || hosts_were_watched(incident->diagnosis))
		return;
	finding->party = PARTY_UNKNOWN;
	finding->headline = "network, or a host that stalled";
	finding_note(finding, UNKNOWN,
		     "a stalled host cannot be ruled out: nothing shows that both kept running");
	finding_set_advice(finding,
			   "record both hosts with rdmatrace record, which notes their own stalls and their ports' counters");
}

static void judge_host(struct finding *finding, const struct slow_incident *incident)
{
	const struct cohort *worst = incident->sums.worst;
	struct diagnosis *diagnosis = incident->diagnosis;

	/* An MR's invalidation completes only once the Sends before it are acknowledged. */
	finding->may_be_network = incident->place == PLACE_FINISHING;
	if (incident->place == PLACE_THREADS)
		finding->party = PARTY_SERVER;
	else if (incident->place == PLACE_FINISHING)
		finding->party = PARTY_CLIENT;
	else if (worst->stalled_host >= 0)
		note_host_stalls(diagnosis, finding, worst->stalled_host);
	else
		finding_note(finding, UNKNOWN, "they stopped in every stage alike");
}

/* An operation's delay shows again in the work requests that a library posted for it. */
static bool is_told_by_upper_layer(const struct slow_incident *incident, enum finding_kind kind,
				   enum severity severity)
{
	const struct protocol_info *info = protocol_info(incident->server->protocol);

	for (unsigned int i = 0; i < incident->diagnosis->count; i++) {
		const struct finding *other = &incident->diagnosis->findings[i];
		const struct connection *connection = other->scope.first;

		if (other->kind == kind && other->severity >= severity && connection &&
		    connection->protocol != incident->server->protocol &&
		    protocol_info(connection->protocol)->reader == info->reader &&
		    overlaps(other->time_ns, other->end_ns, incident->sums.start_ns,
			     incident->sums.end_ns))
			return true;
	}
	return false;
}

static void describe(struct finding *finding, const struct slow_incident *incident,
		     unsigned int episodes)
{
	const struct delay_sums *sums = &incident->sums;
	char *singled_out = describe_singled_out(incident);

	finding->summary = xasprintf("%llu request%s spent %s%s %s, %.0f%% of the latency%s%s",
				     finding->requests, plural(finding->requests),
				     finding->requests > 1 ? "a mean " : "",
				     format_mean(sums->delay_ns, sums->requests).text,
				     places[incident->place].phrase,
				     fmin(100, 100 * sums->delay_ns / fmax(1, sums->latency_ns)),
				     pattern_phrase(finding, episodes).text, singled_out);
	free(singled_out);
	finding_set_advice(finding, advice_for(finding->kind, CAUSE_NONE,
					       incident->server->protocol));
	finding_set_scope(finding, &incident->scope, incident->server->connections);
	finding_name_victims(finding, incident->diagnosis, &incident->victims);
	note_normal(finding, incident);
	if (finding->kind == FINDING_SLOW_NETWORK)
		judge_network(finding, incident);
	else if (finding->kind == FINDING_HOST_STALLED)
		judge_host(finding, incident);
	else if (incident->place == PLACE_CONNECTING)
		finding_set_advice(finding, "check that the server has a thread free to accept it, and how long rping takes to connect");
}

void report_episodes(const struct episode *episodes, unsigned int count, enum severity severity)
{
	struct slow_incident incident = {
		episodes->server->baseline->diagnosis, episodes->server, episodes->place,
	};
	enum finding_kind kind = places[incident.place].kind;
	struct finding *finding;

	for (unsigned int i = 0; i < count; i++)
		add_episode(&incident, &episodes[i]);
	if (incident.place == PLACE_THREADS &&
	    incident.executing < THREAD_IN_USE * incident.sums.requests)
		kind = FINDING_HOST_STALLED;
	if (incident.sums.worst && !is_told_by_upper_layer(&incident, kind, severity)) {
		finding = slow_finding(incident.diagnosis, kind, severity, &incident.sums,
				       incident.place);
		finding->pattern = episodes_pattern(episodes, count, &finding->period_ns);
		finding->recovered = episodes[count - 1].recovered ? RECOVERY_YES :
								     RECOVERY_UNKNOWN;
		describe(finding, &incident, count);
	}
	scope_clear(&incident.scope);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * What is normal is known only when a trace ends, so no request can be judged
 * as it comes. Each is added to a line of the ledger instead. Requests share a
 * line only if they have one class and one owner, began in one interval, spent
 * most of their time in one place, and are within a factor of two in latency.
 * A slow request is therefore never averaged away among fast ones.
 *
 * The lines are on three pages: ordinary latencies, 4 times the usual, and 64
 * times. A page that fills up widens its intervals, or forgets part of the
 * owners, and its lines merge. Counts and sums stay exact.
 *
 * For example, an hour of 30 us READs ends as lines of a few seconds each, on
 * the first page. Ten of them that took 200 ms are alone on the third, and so
 * keep their own times and processes.
 */
#include <stdlib.h>

#include "analysis/findings/ledger.h"

#define LINES_PER_PAGE		4096
#define SMALLEST_SIZE		2048
/* A full page gives up each detail of the owners before its intervals are fewer than this. */
#define INTERVALS_WITH_THREADS	256
#define INTERVALS_WITH_OWNERS	32
/* Among many connections, those with one in so many of a page's requests keep their names. */
#define BUSIEST_SHARE		64
/* The guess at a class's normal falls at once, and rises by one part in so many a request. */
#define QUICK_RISE		2048

static unsigned int log2_of(s64 value)
{
	return 63 - __builtin_clzll(max64(value, 1));
}

static struct request_class *class_of(struct ledger *ledger, const struct request *request)
{
	const struct connection *connection = request->connection;
	const char *server = connection ? connection->server.host : NULL;
	const char *disk = protocol_info(request->protocol)->serves_disks ? request->device : NULL;
	s64 bytes = known(request->bytes) ? request->bytes :
		    max64(request->chunks[CHUNK_READ].bytes, request->chunks[CHUNK_WRITE].bytes);
	bool fetched = known(request->stage_ns[STAGE_RDMA_READ]) ||
		       request->chunks[CHUNK_READ].segments;
	/* Sizes go by powers of four. */
	u64 traits = bytes < SMALLEST_SIZE ? 0 : 1 + log2_of(bytes / SMALLEST_SIZE) / 2;
	u64 where = server ? (uintptr_t)server : request->host;
	struct request_class *class;

	traits = traits << 8 | request->protocol << 4 | request->sides << 2 | fetched << 1 |
		 known(request->stage_ns[STAGE_REMOTE]);
	traits = hash_mix(hash_mix(0, traits), hash_bytes(request->op, strlen(request->op)));
	where = hash_mix(hash_mix(0, where), (uintptr_t)request->export);
	where = hash_mix(where, (uintptr_t)disk);
	class = table_get(&ledger->classes, traits, where);
	if (!class) {
		class = table_new(&ledger->classes, sizeof(*class), LEDGER_CLASSES_MAX, traits,
				  where);
		if (!class)
			return NULL;
		*class = (struct request_class){
			class->entry, table_count(&ledger->classes) - 1, request->protocol,
			request->sides, request->op, server, request->host, request->export, disk,
			/* The server alone sees just the round trip of its RDMA Read. */
			.round_trips = fetched && request->sides != SIDE_SERVER ? 2 : 1,
			.export_host = request->export_host,
			.quick_ns = request->latency_ns,
		};
	}
	class->bytes = max64(class->bytes, bytes);
	class->quick_ns = min64(request->latency_ns,
				add_saturating(class->quick_ns, class->quick_ns / QUICK_RISE + 1));
	return class;
}

static double stage(const struct request *request, enum stage which)
{
	return (double)max64(0, request->stage_ns[which]);
}

static void split_latency(const struct request *request, double *ns)
{
	bool has_threads = protocol_info(request->protocol)->has_server_threads;

	ns[PLACE_SERVER] = stage(request, STAGE_SERVER_EXECUTE);
	ns[PART_TO_SERVER] = stage(request, STAGE_TO_SERVER);
	ns[PART_TO_CLIENT] = stage(request, STAGE_TO_CLIENT);
	ns[PLACE_NETWORK] = ns[PART_TO_SERVER] + ns[PART_TO_CLIENT] +
			    stage(request, STAGE_NETWORK) + stage(request, STAGE_RDMA_READ);
	/*
	 * With no threads to wait for, a server waits for its send queue: for room, or for
	 * a key's invalidation, which completes only after the replies posted before it.
	 */
	ns[has_threads ? PLACE_THREADS : PLACE_NETWORK] += stage(request, STAGE_SERVER_QUEUE);
	ns[PLACE_REMOTE] = stage(request, STAGE_REMOTE);
	ns[PLACE_HIDDEN] = stage(request, STAGE_RETRY) + stage(request, STAGE_UNKNOWN);
	ns[PLACE_CONNECTING] = (double)request->connect_wait_ns;
	ns[PLACE_CREDITS] = (double)max64(0, request->credit_wait_ns - request->connect_wait_ns);
	ns[PLACE_SLOTS] = (double)max64(0, request->slot_wait_ns);
	ns[PLACE_MRS] = (double)max64(0, request->mr_wait_ns);
	ns[PLACE_SENDING] = stage(request, STAGE_CLIENT_QUEUE) - ns[PLACE_CREDITS] -
			    ns[PLACE_SLOTS] - ns[PLACE_MRS] - ns[PLACE_CONNECTING];
	if (ns[PLACE_SENDING] < 0)
		ns[PLACE_SENDING] = 0;
	ns[PLACE_FINISHING] = stage(request, STAGE_CLIENT_FINISH);
}

static unsigned int shape_of(const struct ledger_line *line)
{
	enum place most = 0;

	for (enum place place = 1; place < PLACES; place++)
		if (line->ns[place] > line->ns[most])
			most = place;
	return log2_of(line->worst_ns) * PLACES + most;
}

static void forget_detail(struct ledger *ledger, const struct ledger_page *page,
			  struct request_owner *owner)
{
	const struct connection_totals *totals;

	if (page->detail >= OWNER_NO_THREAD) {
		owner->thread = 0;
		owner->file = NULL;
	}
	if (page->detail < OWNER_BUSIEST_CONNECTIONS)
		return;
	totals = table_get(&ledger->connections, 0, (uintptr_t)owner->connection);
	if (page->detail == OWNER_BUSIEST_CONNECTIONS && totals &&
	    totals->requests[page - ledger->pages] * BUSIEST_SHARE >= page->requests)
		return;
	*owner = (struct request_owner){};
	ledger->anonymous |= page == ledger->pages;
}

static void merge_line(struct ledger_line *into, const struct ledger_line *from)
{
	s64 shared_ns = min64(into->end_ns, from->end_ns) - max64(into->start_ns, from->start_ns);

	into->busy_ns += from->busy_ns -
			 max64(0, min64(shared_ns, min64(into->busy_ns, from->busy_ns)));
	into->requests += from->requests;
	into->start_ns = min64(into->start_ns, from->start_ns);
	into->end_ns = max64(into->end_ns, from->end_ns);
	for (unsigned int column = 0; column < LEDGER_COLUMNS; column++)
		into->ns[column] += from->ns[column];
	if (from->worst_ns > into->worst_ns) {
		into->worst_start_ns = from->worst_start_ns;
		into->worst_ns = from->worst_ns;
		into->worst_salt = from->worst_salt;
		into->worst_tag = from->worst_tag;
	}
}

/* Merges @line into the one of @page that is like it. If there is none, gives it its key. */
static bool merge_into_page(struct ledger *ledger, struct ledger_page *page,
			    struct ledger_line *line)
{
	u64 words[sizeof(line->owner) / sizeof(u64)];
	u64 *key = line->entry.key;
	struct ledger_line *like;

	forget_detail(ledger, page, &line->owner);
	memcpy(words, &line->owner, sizeof(words));
	key[0] = hash_mix(0, key_pair(line->class->number, line->shape));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		key[0] = hash_mix(key[0], words[i]);
	key[1] = line->start_ns >> page->shift;
	like = table_get(&page->lines, key[0], key[1]);
	if (like)
		merge_line(like, line);
	return like;
}

/* False if nothing is left to give up. */
static bool coarsen(const struct ledger *ledger, struct ledger_page *page)
{
	s64 span_ns = ledger->end_ns - ledger->start_ns, intervals = span_ns >> page->shift;

	if (intervals > LINES_PER_PAGE)
		page->shift = log2_of(span_ns / LINES_PER_PAGE) + 1;
	else if (page->detail < OWNER_NONE &&
		 intervals <= (page->detail ? INTERVALS_WITH_OWNERS : INTERVALS_WITH_THREADS))
		page->detail++;
	else if (intervals)
		page->shift++;
	else
		return false;
	return true;
}

static void put_line(struct ledger *ledger, struct ledger_line *line)
{
	LL_PREPEND2(ledger->spare, &line->entry, newer);
}

static struct ledger_line *get_line(struct ledger *ledger)
{
	struct entry *spare = ledger->spare;

	if (!spare)
		return xzalloc(sizeof(struct ledger_line));
	ledger->spare = spare->newer;
	return container_of(spare, struct ledger_line, entry);
}

void ledger_reserve(struct ledger *ledger)
{
	for (unsigned int i = 0; i < LEDGER_PAGES * LINES_PER_PAGE; i++)
		put_line(ledger, xzalloc(sizeof(struct ledger_line)));
}

static void merge_lines(struct ledger *ledger, struct ledger_page *page)
{
	struct ledger_line *line;

	for_each_owner(line, entry, table_remove_all(&page->lines), table_newer) {
		if (merge_into_page(ledger, page, line))
			put_line(ledger, line);
		else
			table_add(&page->lines, &line->entry, line->entry.key[0],
				  line->entry.key[1]);
	}
}

static void make_room(struct ledger *ledger, struct ledger_page *page)
{
	while (table_count(&page->lines) > page->extra_room + LINES_PER_PAGE * 3 / 4) {
		if (coarsen(ledger, page))
			merge_lines(ledger, page);
		else	/* What is left grows with the classes, and they have a limit. */
			page->extra_room += LINES_PER_PAGE;
	}
}

static void count_connection(struct ledger *ledger, const struct request *request,
			     unsigned int page)
{
	u64 key = (uintptr_t)request->connection;
	/* The session limits the connections. */
	struct connection_totals *totals =
		table_get(&ledger->connections, 0, key) ?:
		table_new(&ledger->connections, sizeof(*totals), UINT32_MAX, 0, key);

	totals->connection = request->connection;
	totals->requests[page] += request_weight(request);
	totals->waited_ns += (double)request->latency_ns * (double)request_weight(request);
}

/* The kernel sums only requests that are alike, so a batch is a line already. */
static void widen_to_batch(struct ledger_line *line, const struct request *request)
{
	line->requests = request->batch;
	line->start_ns = min64(line->start_ns, request->batch_since_ns);
	line->busy_ns = min64(repeated(line->busy_ns, request->batch), line->end_ns - line->start_ns);
	for (unsigned int column = 0; column < LEDGER_COLUMNS; column++)
		line->ns[column] *= (double)request->batch;
}

void ledger_add(struct ledger *ledger, const struct request *request)
{
	struct ledger_line *kept, line = {
		.class = class_of(ledger, request),
		.owner = {
			request->connection, request->process, request->job, request->user,
			request->mount, request->file, request->mount_id,
			request->tid ?: request->pid, request->host,
		},
		.requests = 1,
		.start_ns = request->start_ns,
		.end_ns = request->start_ns + request->latency_ns,
		.busy_ns = request->latency_ns,
		.worst_start_ns = request->start_ns,
		.worst_ns = request->latency_ns,
		.worst_salt = request->salt,
		.worst_tag = request->tag,
	};
	struct ledger_page *page;

	if (!line.class) {
		ledger->overflowed = true;
		return;
	}
	split_latency(request, line.ns);
	if (request->batch)
		widen_to_batch(&line, request);
	if (!table_count(&ledger->connections))
		ledger->start_ns = ledger->end_ns = line.start_ns;
	ledger->start_ns = min64(ledger->start_ns, line.start_ns);
	ledger->end_ns = max64(ledger->end_ns, line.end_ns);
	line.shape = shape_of(&line);

	page = &ledger->pages[(line.worst_ns / 4 > line.class->quick_ns) +
			      (line.worst_ns / 64 > line.class->quick_ns)];
	page->requests += line.requests;
	count_connection(ledger, request, page - ledger->pages);
	if (merge_into_page(ledger, page, &line))
		return;
	kept = get_line(ledger);
	*kept = line;
	table_add(&page->lines, &kept->entry, line.entry.key[0], line.entry.key[1]);
	if (table_count(&page->lines) >= page->extra_room + LINES_PER_PAGE)
		make_room(ledger, page);
}

void ledger_clear(struct ledger *ledger)
{
	for (unsigned int page = 0; page < LEDGER_PAGES; page++)
		table_delete_all(&ledger->pages[page].lines);
	while (ledger->spare)
		free(get_line(ledger));
	table_delete_all(&ledger->classes);
	table_delete_all(&ledger->connections);
}

struct request ledger_line_owner(const struct ledger_line *line)
{
	return (struct request){
		.protocol = line->class->protocol,
		.sides = line->class->sides,
		.export = line->class->export,
		.device = line->class->disk,
		.connection = line->owner.connection,
		.process = line->owner.process,
		.job = line->owner.job,
		.user = line->owner.user,
		.mount = line->owner.mount,
		.file = line->owner.file,
		.pid = line->owner.thread,
		.host = line->owner.host,
		.mount_id = UNKNOWN,
		.file_id = UNKNOWN,
		.file_hash = UNKNOWN,
	};
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Adds a request to its cell: see protocol/common/agent_abi.h. A protocol's NAME.bpf.c defines
 * AGENT_CELLS, a power of two, and includes this.
 *
 * The kernel's hash maps take over 100 instructions to find a key, and more to add one, so the
 * cells are an array with open addressing. What a request has in common with its batch is
 * hashed to 64 bits, which name the cell and pick the places to try for it. A hash of
 * 0x...0005...0123 tries 0x123, 0x128, 0x12d and so on, until it finds itself or a free cell.
 * Two batches of a full array have the same hash about once in a thousand years.
 *
 * Nothing here is per CPU, so memory does not grow with their number. Requests contend
 * for a cell only if they have one connection and one process.
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_BPF_CELLS_H
#define RDMATRACE_PROTOCOL_COMMON_BPF_CELLS_H

#include "protocol/common/bpf/agent.h"

#define QUICK_TRIES	8
#define ALL_TRIES	64
#define NAMED_MAX	4096

/* Even rounds fill the first half, while the command empties the second; odd ones the reverse. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 2 * AGENT_CELLS);
	__type(key, u32);
	__type(value, struct agent_cell);
} cells SEC(".maps");

/* For a connection, operation and mount: a round, and a cell that may have their names. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, NAMED_MAX);
	__type(key, u32);
	__type(value, u64);
} named_cells SEC(".maps");

/* The command updates this map of maps, because the kernel then waits for running programs. */
struct filler_map {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, u32);
} filler SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, u32);
	__array(values, struct filler_map);
} grace_period SEC(".maps") = { .values = { &filler } };

/* Counts from 1, for a time between @start_ns and ten times that. */
static __always_inline int part_of_decade(u64 ns, u64 start_ns, bool fine)
{
	const u64 tenth = start_ns / 10;

	if (ns <= 20 * tenth)
		return !fine || ns <= 12 * tenth ? 1 : ns <= 15 * tenth ? 2 : 3;
	if (ns > 50 * tenth)
		return !fine ? 3 : ns <= 60 * tenth ? 8 : ns <= 80 * tenth ? 9 : 10;
	if (!fine)
		return 2;
	if (ns <= 30 * tenth)
		return ns <= 25 * tenth ? 4 : 5;
	return ns <= 40 * tenth ? 6 : 7;
}

/* @decade is an even one, and starts at @start_ns. The time is in that or the next. */
static __always_inline int bucket_from(u64 ns, int decade, u64 start_ns, bool fine)
{
	const int parts = fine ? 10 : 3;

	if (ns <= 10 * start_ns)
		return decade * parts + part_of_decade(ns, start_ns, fine);
	return (decade + 1) * parts + part_of_decade(ns, 10 * start_ns, fine);
}

/*
 * Buckets end at 1, 2 and 5 times a power of ten, from 1 us to 100 s, as those of the metrics
 * do. A batch's mean therefore counts where each of its requests would. @fine ones are ten
 * to the decade. This compiles to a tree of comparisons with constants.
 */
static __always_inline int bucket_of(u64 ns, bool fine)
{
	if (ns <= 100 * NSEC_PER_USEC)
		return ns <= NSEC_PER_USEC ? 0 : bucket_from(ns, 0, NSEC_PER_USEC, fine);
	if (ns <= 10 * NSEC_PER_MSEC)
		return bucket_from(ns, 2, 100 * NSEC_PER_USEC, fine);
	if (ns <= NSEC_PER_SEC)
		return bucket_from(ns, 4, 10 * NSEC_PER_MSEC, fine);
	if (ns <= 100 * NSEC_PER_SEC)
		return bucket_from(ns, 6, NSEC_PER_SEC, fine);
	return fine ? 81 : 25;
}

/* These are not static, so that the verifier checks each once. Inlined, they are too much for it. */
__noinline u64 time_bucket(u64 ns)
{
	return bucket_of(ns, false);
}

__noinline u64 fine_time_bucket(u64 ns)
{
	return bucket_of(ns, true);
}

/* The diagnosis tells apart what fits in one frame, and sizes by powers of four. */
static __always_inline u64 size_bucket(u64 bytes)
{
	if (bytes < 8192)
		return bytes <= 1400 ? 0 : bytes < 2048 ? 1 : 2;
	return bytes < 32768 ? 3 : bytes < 131072 ? 4 : bytes < 524288 ? 5 : 6;
}

/* The barrier keeps the compiler from saving all eight results on BPF's 512 bytes of stack. */
static __always_inline bool has_stage(u32 stages, int stage)
{
	if (!__builtin_constant_p(stages))
		barrier_var(stages);
	return stages & 1 << stage;
}

static __always_inline u64 latency_of(const struct agent_record *record, u8 stages)
{
	u64 ns = 0;

#pragma unroll
	for (int stage = 0; stage < AGENT_STAGES; stage++)
		ns += has_stage(stages, stage) ? record->ns[stage] : 0;
	return ns;
}

static __always_inline bool is_unusual(const struct agent_record *record, u8 stages)
{
	return record->flags & AGENT_UNUSUAL || latency_of(record, stages) >= control.slow_ns;
}

/*
 * The buckets of a request's times and size, and its flags, in one word. Without @fine, stages
 * are told apart only by whether a request has them.
 */
static __always_inline u64 shape_of(const struct agent_record *record, u8 stages, bool fine)
{
	u64 shape = fine ? 0 : stages, latency_ns = latency_of(record, stages);

#pragma unroll
	for (int stage = 0; fine && stage < AGENT_STAGES; stage++) {
		shape <<= 5;
		if (has_stage(stages, stage))
			shape += time_bucket(record->ns[stage]) + 1;
	}
	shape = shape << 7 | (fine ? fine_time_bucket(latency_ns) : time_bucket(latency_ns));
	shape = shape << 3 | size_bucket(record->bytes);
	return ((shape << 6 | record->attempts) << 7 | record->flags) << 1 | fine;
}

/* Never 0. Without @with_source, requests of any connection, process and mount share a cell. */
static __always_inline u64 hash_of(const struct agent_record *record, u64 shape, bool with_source)
{
	u64 hash = hash_mix(hash_mix(0, shape), (u64)record->status << 32 | record->op);

	if (with_source)
		hash = hash_mix(hash_mix(hash, record->connection),
				(u64)record->place << 32 | record->pid);
	return hash | BIT(32);
}

/* The step is odd, and so reaches every cell. */
static __always_inline u32 place_to_try(u64 hash, u32 round, u32 try)
{
	return round % 2 * AGENT_CELLS + ((u32)hash + try * (u32)(hash >> 32)) % AGENT_CELLS;
}

static __always_inline struct agent_cell *cell_at(u32 place)
{
	return bpf_map_lookup_elem(&cells, &place);
}

static __always_inline struct agent_cell *find_cell(u64 hash, u32 round, u32 tries)
{
	struct agent_cell *cell = cell_at(place_to_try(hash, round, 0));

	/* The first try is nearly always the last, so it is spared the start of a loop. */
	if (!cell || cell->hash == hash)
		return cell;
#pragma nounroll
	for (u32 try = 1; try < tries && cell->hash; try++) {
		cell = cell_at(place_to_try(hash, round, try));
		if (!cell || cell->hash == hash)
			return cell;
	}
	return NULL;
}

static __always_inline void add_to_cell(struct agent_cell *cell, const struct agent_record *record,
					u8 stages)
{
	add_to(cell->count, 1);
	add_to(cell->bytes, record->bytes);
	cell->last_ns = record->time_ns;
#pragma unroll
	for (int stage = 0; stage < AGENT_STAGES; stage++)
		if (has_stage(stages, stage))
			add_to(cell->ns[stage], record->ns[stage]);
	if (record->flags & AGENT_WAITED) {
		add_to(cell->ns[TIME_CREDIT_WAIT], record->ns[TIME_CREDIT_WAIT]);
		add_to(cell->ns[TIME_SLOT_WAIT], record->ns[TIME_SLOT_WAIT]);
		add_to(cell->ns[TIME_MR_WAIT], record->ns[TIME_MR_WAIT]);
	}
}

/*
 * The path of nearly every request; give @stages as a constant. If this fails, fill in the
 * record's names and call agent_keep().
 */
static __always_inline bool agent_count(struct agent_record *record, u8 stages)
{
	struct agent_cell *cell;

	record->stages = stages;
	if (is_unusual(record, stages))
		return false;
	record->hash = hash_of(record, shape_of(record, stages, true), true);
	cell = find_cell(record->hash, control.round, QUICK_TRIES);
	if (cell)
		add_to_cell(cell, record, stages);
	return cell;
}

/* The same for any @record->stages. */
__noinline int agent_count_any(struct agent_record *record)
{
	return record && agent_count(record, record->stages);
}

static __always_inline u64 *named_cell_of(const struct agent_record *record)
{
	u64 hash = hash_mix(hash_mix(0, record->connection), (u64)record->place << 32 | record->op);

	return bpf_map_lookup_elem(&named_cells, &(u32){ hash % NAMED_MAX });
}

/*
 * Takes the names from a like request of this round, if there was one. That is far less work
 * than to read them from the kernel again.
 */
static __always_inline bool agent_recall_names(struct agent_record *record)
{
	volatile u64 *entry = named_cell_of(record);
	u64 named = entry ? *entry : 0;
	struct agent_cell *cell = cell_at((u32)named - 1);

	if (!cell || named >> 32 != control.round || cell->first.op != record->op ||
	    cell->first.connection != record->connection || cell->first.place != record->place)
		return false;
	record->names = cell->first.names;
	return true;
}

static __always_inline void start_cell(struct agent_cell *cell, u32 number, u32 round,
				       const struct agent_record *record)
{
	u64 *named = named_cell_of(record);

	cell->first = *record;
	/* This exchange is also the barrier between those names and their announcement. */
	cell->older = __sync_lock_test_and_set(&control.newest_cell[round & 1], number);
	if (named)
		*named = (u64)round << 32 | number;
	add_to(control.cells_used, 1);
}

/* Adds @record to the cell of @hash, or starts that with it. False if there is no room. */
static __always_inline bool put_in_cell(const struct agent_record *record, u64 hash, u32 round,
					bool is_mixed)
{
#pragma nounroll
	for (u32 try = 0; try < ALL_TRIES; try++) {
		u32 place = place_to_try(hash, round, try);
		struct agent_cell *cell = cell_at(place);
		u64 found;

		if (!cell)
			break;
		found = __sync_val_compare_and_swap(&cell->hash, 0, hash);
		if (found == hash) {
			add_to_cell(cell, record, record->stages);
			return true;
		}
		if (!found) {
			cell->is_mixed = is_mixed;
			start_cell(cell, place + 1, round, record);
			return true;
		}
	}
	return false;
}

/*
 * An array that is filling up gives up detail and not requests: first the buckets of the stages,
 * then the connection and the process. Counts and sums stay exact.
 */
__noinline int agent_keep(struct agent_record *record)
{
	u32 round = *(volatile u32 *)&control.round;
	u64 hash, used = control.cells_used;
	bool is_mixed = false;

	if (!record)
		return 0;
	if (record->hash ? record->flags & AGENT_UNUSUAL : is_unusual(record, record->stages)) {
		record->flags |= AGENT_UNUSUAL;
		record->hash = 0;
		if (control.requests_sent < AGENT_REQUESTS_MAX && send_record(record)) {
			add_to(control.requests_sent, 1);
			return 0;
		}
		add_to(control.summed, 1);
	}
	hash = record->hash;
	if (!hash || used >= AGENT_CELLS / 2) {
		u64 shape = shape_of(record, record->stages, used < AGENT_CELLS / 2);

		hash = hash_of(record, shape, true);
		is_mixed = used >= AGENT_CELLS / 4 * 3 && !find_cell(hash, round, ALL_TRIES);
		if (is_mixed)
			hash = hash_of(record, shape, false);
	}
	if (!put_in_cell(record, hash, round, is_mixed))
		add_to(control.lost, 1);
	return 0;
}

#endif

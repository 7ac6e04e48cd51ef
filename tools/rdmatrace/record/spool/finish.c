// SPDX-License-Identifier: GPL-2.0
/* Makes a trace.dat of a journal, as in trace-cmd.dat.v7(5) or trace-cmd.dat.v6(5). */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/spool/journal.h"

/* Version 7 takes the blocks as they are. Version 6 has no compression. */
static void copy_block(const struct journal *journal, const struct journal_block *block,
		       struct writer *out, ZSTD_DCtx *unpacker)
{
	u8 *packed = xreallocarray(NULL, block->size, 1);
	u8 *plain = unpacker ? xreallocarray(NULL, block->plain_size, 1) : NULL;
	ssize_t done = pread(journal->writer.fd, packed, block->size, block->offset);

	if (done != (ssize_t)block->size)
		out->error = done < 0 ? errno : EIO;
	else if (!unpacker)
		writer_put(out, packed, block->size);
	else if (ZSTD_decompressDCtx(unpacker, plain, block->plain_size, packed + DAT_BLOCK_HEADER,
				     block->size - DAT_BLOCK_HEADER) == block->plain_size)
		writer_put(out, plain, block->plain_size);
	else
		out->error = EIO;
	free(plain);
	free(packed);
}

/* Returns where the data begins, which is on a page's boundary. */
static u64 copy_cpu(const struct journal *journal, unsigned int number, struct writer *out,
		    ZSTD_DCtx *unpacker)
{
	const struct journal_cpu *cpu = &journal->cpus[number];
	const u32 count = cpu->count;
	u64 start;

	writer_align(out, journal->tracer->pages->layout.size);
	start = out->size;
	if (!unpacker)
		writer_put(out, &count, sizeof(count));
	for (size_t i = 0; i < cpu->count && !out->error; i++)
		copy_block(journal, &cpu->blocks[i], out, unpacker);
	return start;
}

/* Writes the section of pages, and adds the option that is its table. */
static void put_buffer(const struct journal *journal, struct writer *out, struct part *options)
{
	const struct live_pages *pages = journal->tracer->pages;
	struct part table, nothing;
	unsigned int busy = 0;
	u64 content;

	for (unsigned int cpu = 0; cpu < pages->cpu_count; cpu++)
		busy += journal->cpus[cpu].count > 0;
	part_begin(&nothing);
	part_begin(&table);
	part_number(&table, writer_put_section(out, OPTION_BUFFER, true, &nothing), 8);
	content = out->size;
	/* As the top instance, whose events trace-cmd prints with no prefix. */
	part_string(&table, "");
	part_string(&table, TRACE_CLOCK);
	part_number(&table, pages->layout.size, 4);
	part_number(&table, busy, 4);
	for (unsigned int cpu = 0; cpu < pages->cpu_count; cpu++) {
		u64 start;

		if (!journal->cpus[cpu].count)
			continue;
		start = copy_cpu(journal, cpu, out, NULL);
		part_number(&table, cpu, 4);
		part_number(&table, start, 8);
		part_number(&table, out->size - start, 8);
	}
	writer_patch(out, content - sizeof(u64), out->size - content);
	part_end(&table);
	option_add(options, OPTION_BUFFER, table.bytes, table.size);
	free(table.bytes);
}

static void finish_v7(const struct journal *journal, struct writer *out, const char *why_partial)
{
	const u32 cpu_count = journal->tracer->pages->cpu_count;
	const u64 options_pointer = out->size - sizeof(u64);
	struct part options, strings;

	part_begin(&strings);
	part_string(&strings, "rdmatrace " RDMATRACE_VERSION);
	writer_put_section(out, OPTION_STRINGS, false, &strings);
	part_begin(&options);
	options_describe(&options, why_partial);
	option_add(&options, OPTION_CPU_COUNT, &cpu_count, sizeof(cpu_count));
	for_each_metadata(id) {
		u64 offset = metadata_put_section(out, journal->tracer, id);

		option_add(&options, id, &offset, sizeof(offset));
	}
	put_buffer(journal, out, &options);
	writer_patch(out, options_pointer, options_put_section(out, &options));
}

static void finish_v6(const struct journal *journal, struct writer *out, const char *why_partial)
{
	const unsigned int cpu_count = journal->tracer->pages->cpu_count;
	ZSTD_DCtx *unpacker = ZSTD_createDCtx();
	struct part head, table;
	u64 entry;

	if (!unpacker)
		die("out of memory");
	part_begin(&head);
	for_each_metadata(id)
		metadata_add(&head, journal->tracer, id);
	part_number(&head, cpu_count, 4);
	part_string(&head, "options  ");
	options_describe(&head, why_partial);
	part_number(&head, OPTION_DONE, 2);
	part_string(&head, "flyrecord");
	writer_put_part(out, &head);

	entry = out->size;
	part_begin(&table);
	for (unsigned int i = 0; i < 2 * cpu_count; i++)
		part_number(&table, 0, 8);
	part_text(&table, "[" TRACE_CLOCK "]", 8);
	writer_put_part(out, &table);
	for (unsigned int cpu = 0; cpu < cpu_count; cpu++, entry += 2 * sizeof(u64)) {
		u64 start = copy_cpu(journal, cpu, out, unpacker);

		writer_patch(out, entry, start);
		writer_patch(out, entry + sizeof(u64), out->size - start);
	}
	ZSTD_freeDCtx(unpacker);
}

void journal_finish(const struct journal *journal, struct writer *out, unsigned int version,
		    const char *why_partial)
{
	writer_put_header(out, &journal->tracer->pages->layout, version == 6 ? NULL : "zstd",
			  ZSTD_versionString());
	if (version == 6)
		finish_v6(journal, out, why_partial);
	else
		finish_v7(journal, out, why_partial);
}

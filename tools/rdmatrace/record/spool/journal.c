// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "record/spool/journal.h"

/* A reader unpacks one block at a time for each CPU, and larger ones pack little better. */
#define BLOCK_BYTES	(64 << 10)
/* Each list of processes is whole, so they get this much and a share of the file. */
#define NAME_BYTES_FREE	(64 << 10)
#define NAME_SHARE	16

void journal_init(struct journal *journal, const struct tracer *tracer)
{
	*journal = (struct journal){
		.tracer = tracer,
		.writer.fd = -1,
		.cpus = xzalloc(tracer->pages->cpu_count * sizeof(*journal->cpus)),
	};
}

/* A driver that is loaded later brings more events. */
static void put_new_formats(struct journal *journal)
{
	unsigned int count = 0;

	for (const struct traced_event *event = journal->tracer->events; event; event = event->next)
		count++;
	if (count != journal->format_count)
		metadata_put_section(&journal->writer, journal->tracer, OPTION_EVENT_FORMATS);
	journal->format_count = count;
}

bool journal_create(struct journal *journal, const char *path)
{
	const struct tracer *tracer = journal->tracer;
	struct writer *writer = &journal->writer, fresh;
	struct part options;

	/* With O_APPEND, its size gives away a program that has written over it. */
	if (!writer_create(&fresh, path, O_APPEND))
		return false;
	writer_close(writer);
	*writer = fresh;
	for (unsigned int cpu = 0; cpu < tracer->pages->cpu_count; cpu++)
		journal->cpus[cpu].count = 0;
	journal->added_bytes -= journal->written_bytes;
	journal->written_bytes = 0;
	journal->format_count = 0;
	journal->name_bytes = 0;

	writer_put_header(writer, &tracer->pages->layout, JOURNAL_NAME, JOURNAL_FORMAT);
	part_begin(&options);
	options_describe(&options, NULL);
	options_put_section(writer, &options);
	metadata_put_section(writer, tracer, OPTION_PAGE_FORMAT);
	metadata_put_section(writer, tracer, OPTION_FTRACE_FORMATS);
	put_new_formats(journal);
	return true;
}

void journal_release(struct journal *journal)
{
	for (unsigned int cpu = 0; cpu < journal->tracer->pages->cpu_count; cpu++) {
		free(journal->cpus[cpu].pages);
		free(journal->cpus[cpu].blocks);
	}
	free(journal->cpus);
	writer_close(&journal->writer);
}

static void put_block(struct journal *journal, unsigned int number)
{
	struct journal_cpu *cpu = &journal->cpus[number];
	struct writer *writer = &journal->writer;
	struct part content;
	u32 size;

	part_begin(&content);
	part_number(&content, number, sizeof(u32));
	writer_pack(writer, &content, cpu->pages, cpu->used);
	writer_put_section(writer, JOURNAL_PAGES, true, &content);
	size = content.size - sizeof(u32);
	cpu->blocks = xgrow(cpu->blocks, cpu->count, &cpu->capacity, sizeof(*cpu->blocks));
	cpu->blocks[cpu->count++] = (struct journal_block){ writer->size - size, size, cpu->used };
	journal->written_bytes += cpu->used;
	cpu->used = 0;
}

void journal_add(struct journal *journal, unsigned int number, const void *page)
{
	size_t page_size = journal->tracer->pages->layout.size;
	size_t room = max64(BLOCK_BYTES, page_size);
	struct journal_cpu *cpu = &journal->cpus[number];

	cpu->pages = cpu->pages ?: xreallocarray(NULL, room, 1);
	memcpy(cpu->pages + cpu->used, page, page_size);
	cpu->used += page_size;
	journal->added_bytes += page_size;
	if (cpu->used + page_size > room)
		put_block(journal, number);
}

void journal_sync(struct journal *journal)
{
	struct writer *writer = &journal->writer;
	struct part nothing;

	put_new_formats(journal);
	if (journal->name_bytes < NAME_BYTES_FREE + writer->size / NAME_SHARE) {
		u64 before = writer->size;

		metadata_put_section(writer, journal->tracer, OPTION_PROCESS_NAMES);
		journal->name_bytes += writer->size - before;
	}
	for (unsigned int cpu = 0; cpu < journal->tracer->pages->cpu_count; cpu++) {
		if (journal->cpus[cpu].used)
			put_block(journal, cpu);
	}
	part_begin(&nothing);
	writer_put_section(writer, JOURNAL_SYNC, false, &nothing);
}

// SPDX-License-Identifier: GPL-2.0
#include "output/export.h"
#include "output/safe.h"
#include "output/words.h"

/* Each of these writes the comma before its field. What is unknown stays empty. */
static void put_number(FILE *out, s64 number)
{
	fputc(',', out);
	if (known(number))
		fprintf(out, "%lld", number);
}

static void put_safe(FILE *out, const char *text)
{
	/* A spreadsheet would run these as a formula, quoted or not. */
	char first = text[strspn(text, " ")];
	bool formula = first && strchr("=+-@", first);
	bool quoted = formula || strpbrk(text, ",;\"");

	fputs(quoted ? ",\"" : ",", out);
	if (formula)
		fputc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	if (quoted)
		fputc('"', out);
}

static void put_word(FILE *out, const char *word)
{
	put_safe(out, escaped(word ?: "").text);
}

static void put_name(FILE *out, const char *name)
{
	put_safe(out, safe(name ?: "").text);
}

static void put_flags(FILE *out, unsigned int flags)
{
	const char *gap = "";

	fputc(',', out);
	for (unsigned int bit = 0; bit < REQUEST_FLAG_COUNT; bit++) {
		if (flags & BIT(bit)) {
			fprintf(out, "%s%s", gap, request_flag_name(bit));
			gap = " ";
		}
	}
}

static void csv_begin(struct export *export)
{
	fputs("id,protocol,op,start_ns,end_ns,latency_ns,outcome,status,attempts,bytes,offset,"
	      "connection_id,client,server,label,device,file_id,process,pid,mrs,sides,flags",
	      export->out);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		fprintf(export->out, ",%s_ns", stage_name(stage));
	fputs(",tid,user,job,mount,export,file,slot_wait_ns,backoff_ns\n", export->out);
}

static void csv_request(struct export *export, const struct request *request)
{
	static const struct connection none;
	const struct connection *connection = connection_resolve(request->connection) ?: &none;
	FILE *out = export->out;

	fputs(request_id(request).text, out);
	put_word(out, protocol_name(request->protocol));
	put_word(out, request->op);
	put_number(out, request->start_ns);
	put_number(out, request->outcome == OUTCOME_PENDING ? UNKNOWN : request->end_ns);
	put_number(out, request->latency_ns);
	put_word(out, outcome_name(request->outcome));
	put_word(out, request->status);
	put_number(out, request->attempts);
	put_number(out, request->bytes);
	put_number(out, request->offset);
	put_number(out, connection->number ?: UNKNOWN);
	put_name(out, connection->client.host);
	put_name(out, connection->server.host);
	put_name(out, connection->label);
	put_name(out, request->device);
	fputc(',', out);
	if (known(request->file_id))
		fprintf(out, "%llu", (u64)request->file_id);
	put_name(out, request->process);
	put_number(out, request->pid ?: UNKNOWN);
	put_number(out, request->mrs);
	put_word(out, side_name(request->sides));
	put_flags(out, request->flags);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		put_number(out, request->stage_ns[stage]);
	put_number(out, request->tid ?: UNKNOWN);
	put_name(out, request->user);
	put_name(out, request->job);
	put_name(out, request->mount);
	put_name(out, request->export);
	put_name(out, request->file);
	put_number(out, request->slot_wait_ns);
	put_number(out, request->backoff_ns);
	fputc('\n', out);
}

const struct export_format csv_format = {
	.name = "csv",
	.begin = csv_begin,
	.request = csv_request,
};

// SPDX-License-Identifier: GPL-2.0
#include "model/port_counters.h"
#include "output/safe.h"
#include "output/status.h"
#include "output/table.h"
#include "output/text.h"

#define ROWS_SHOWN	16
#define BRIEF_SHOWN	6
#define LOG_LINES_SHOWN	8

struct status_page {
	FILE *out;
	const struct host_status *status;
	const struct summary *summary;
	bool all;
	struct text_table table;
	size_t left_out;
};

static void add_count(struct phrase *phrase, u64 count, const char *noun)
{
	if (count)
		phrase_item(phrase, "%s %s%s", format_count(count).text, noun, plural(count));
}

/* What an OK rests on. */
static void add_what_was_seen(struct phrase *phrase, const struct host_status *status)
{
	u64 active = 0, connections = 0, processes = 0, silent = 0;
	const struct status_connection *connection;
	const struct status_owner *owner;
	const struct status_port *port;
	const struct status_qp *qp;

	for_each_status(port, status)
		active += port_is_active(port);
	for_each_status(connection, status)
		connections += connection->qps;
	for_each_status(owner, status)
		processes += owner->in_kernel ? 0 : owner->qps;
	for_each_status(qp, status)
		silent += !qp->packets_sent && qp->packets_received <= 0;
	phrase_add(phrase, "%llu of %zu port%s active", active, status->lists[STATUS_PORT].count,
		   plural(status->lists[STATUS_PORT].count));
	add_count(phrase, connections, "connected kernel QP");
	add_count(phrase, processes, "user QP");
	if (silent)
		phrase_add(phrase, ". Process %u moved no packet on %llu of %zu QP%s", status->pid,
			   silent, status->lists[STATUS_QP].count,
			   plural(status->lists[STATUS_QP].count));
}

static void add_limits(struct phrase *phrase, const struct assessment *assessment)
{
	const struct summary *summary = &assessment->summary;
	const char *glue = ". Not seen: ";
	const struct status_gap *gap;

	for (unsigned int i = 0; i < summary->finding_count; i++)
		if (summary->findings[i].reason == CAUSE_BYPASSED)
			phrase_add(phrase, ". Some storage is on TCP");
	for_each_status(gap, &assessment->status) {
		phrase_add(phrase, "%s%s", glue, safe(gap->what).text);
		glue = "; ";
	}
}

struct verdict status_verdict(const struct assessment *assessment)
{
	const struct summary *summary = &assessment->summary;
	const struct host_status *status = &assessment->status;
	unsigned int faults = summary_count_findings(summary, SEVERITY_WARNING);
	struct verdict verdict = { .style = STYLE_WARNING };
	const struct finding *first = summary->findings;

	for (unsigned int i = 0; i < faults && first->kind == FINDING_BLIND_SPOT; i++)
		first = summary->findings[i].kind == FINDING_BLIND_SPOT ? first :
									  &summary->findings[i];
	if (faults) {
		verdict.word = finding_info(first->kind)->word;
		if (summary_count_findings(summary, SEVERITY_ERROR))
			verdict.style = STYLE_ERROR;
		phrase_add(&verdict.text, "%s", first->headline);
		if (faults > 1)
			phrase_add(&verdict.text, ". %u more finding%s", faults - 1,
				   plural(faults - 1));
		return verdict;
	}
	if (!status->device_count) {
		verdict.word = "NO DATA";
		phrase_add(&verdict.text, "this host has no RDMA device, or its driver is not loaded");
	} else if (assessment_is_empty(assessment)) {
		verdict.word = "NO MATCH";
		phrase_add(&verdict.text, "process %u holds nothing on an RDMA device", status->pid);
	} else {
		verdict.word = "OK";
		verdict.style = STYLE_GOOD;
		phrase_add(&verdict.text, "no fault found now. ");
		add_what_was_seen(&verdict.text, status);
	}
	add_limits(&verdict.text, assessment);
	return verdict;
}

static void print_findings(const struct status_page *page)
{
	const struct summary *summary = page->summary;
	unsigned int brief = 0;

	for (unsigned int i = 0; i < summary->finding_count; i++) {
		const struct finding *finding = &summary->findings[i];
		struct wall_time when = format_wall_time(summary->session, finding->time_ns);

		if (page->all || finding->severity > SEVERITY_INFO) {
			fputc('\n', page->out);
			text_write_finding(page->out, summary, finding);
		} else if (brief++ < BRIEF_SHOWN || finding->kind == FINDING_BLIND_SPOT) {
			fputs(brief == 1 ? "\n" : "", page->out);
			print_field(page->out, "info", "%s: %s%s%.19s%s", finding_kind_name(finding->kind),
				    safe(finding->summary).text, *when.text ? "; logged at " : "",
				    when.text, finding->recovered == RECOVERY_YES ? ", recovered" : "");
		} else if (brief == BRIEF_SHOWN + 1) {
			print_field(page->out, "", "and more, which --all prints");
		}
	}
}

/* Whether the table has room for one more. A row that must be seen always has. */
static bool begin_row(struct status_page *page, bool must)
{
	bool fits = must || page->all || table_rows(&page->table) < ROWS_SHOWN;

	page->left_out += !fits;
	return fits;
}

static void cell(struct status_page *page, const char *text)
{
	table_text(&page->table, *text ? text : NULL);
}

static void name_cell(struct status_page *page, const char *name)
{
	table_name(&page->table, *name ? name : NULL);
}

static void number_cell(struct status_page *page, s64 number)
{
	cell(page, known(number) ? format_count(number).text : "");
}

/* As other tools print it: with no commas. */
static void id_cell(struct status_page *page, s64 id)
{
	char text[STATUS_WORD] = "";

	if (known(id))
		status_print(text, "%lld", id);
	cell(page, text);
}

static void end_table(struct status_page *page, const char *title)
{
	if (table_rows(&page->table)) {
		print_title(page->out, "%s", title);
		table_print_fitted(&page->table, page->out);
	}
	table_clear(&page->table);
	if (page->left_out)
		fprintf(page->out, "and %s more, which --all prints\n",
			format_count(page->left_out).text);
	page->left_out = 0;
}

static void print_devices(struct status_page *page)
{
	const struct status_device *device;

	table_columns(&page->table, "device|model|driver|firmware|1bus");
	for_each_status(device, page->status) {
		if (!begin_row(page, false))
			continue;
		name_cell(page, device->name);
		cell(page, device->model);
		cell(page, device->driver);
		cell(page, device->firmware);
		cell(page, device->bus_address);
	}
	end_table(page, "Devices");
}

static void print_ports(struct status_page *page)
{
	const struct status_port *port;

	table_columns(&page->table, "port|state|2physical|3link|>rate|>MTU|interface|1>its MTU");
	for_each_status(port, page->status) {
		char rate[STATUS_WORD] = "";

		if (!begin_row(page, false))
			continue;
		if (known(port->rate))
			status_print(rate, "%g Gb/s", (double)port->rate / 1e9);
		name_cell(page, port->name);
		cell(page, port->state);
		cell(page, port->physical_state);
		cell(page, port->link_layer);
		cell(page, rate);
		id_cell(page, port->rdma_mtu);
		name_cell(page, port->interface);
		id_cell(page, port->interface_mtu);
	}
	end_table(page, "Ports");
}

static void print_counters(struct status_page *page)
{
	const struct status_counter *counter;

	table_columns(&page->table, "port|counter|>rose by|>total|meaning");
	page->table.last_may_hang = true;
	/* Those that are rising, and then those that only have in the past. */
	for (int rising = 1; rising >= 0; rising--) {
		for_each_status(counter, page->status) {
			const struct port_counter *row = port_counter(counter->name);

			if (!row || row->class == COUNTER_PACKETS_SENT || !counter->value ||
			    (counter->rise > 0) != rising ||
			    (!rising && !page->all && row->class >= COUNTER_CONGESTION) ||
			    !begin_row(page, rising && row->class < COUNTER_CONGESTION))
				continue;
			name_cell(page, counter->port);
			cell(page, counter->name);
			number_cell(page, counter->rise);
			table_number(&page->table, counter->value);
			cell(page, row->meaning);
		}
	}
	end_table(page, "Counters of errors, retries and congestion");
}

static void print_storage(struct status_page *page)
{
	const struct status_storage *storage;

	table_columns(&page->table, "1protocol|kind|name|peer|over|state|>in flight|>stuck|about");
	page->table.last_may_hang = true;
	for_each_status(storage, page->status) {
		struct phrase about = {};

		if (!begin_row(page, storage->health == STORAGE_DOWN || storage->stuck > 0))
			continue;
		if (*storage->source)
			phrase_item(&about, "%s", storage->source);
		if (*storage->group && strcmp(storage->group, storage->name) != 0 &&
		    strcmp(storage->group, storage->source) != 0)
			phrase_item(&about, "in %s", storage->group);
		if (*storage->port)
			phrase_item(&about, "%son %s", storage->side == SIDE_SERVER ? "served " : "",
				    storage->port);
		if (*storage->detail)
			phrase_item(&about, "%s", storage->detail);
		cell(page, protocol_name(storage->protocol));
		cell(page, storage->kind);
		name_cell(page, storage->name);
		name_cell(page, storage->peer);
		cell(page, storage->transport);
		cell(page, storage->state);
		number_cell(page, storage->in_flight);
		number_cell(page, storage->stuck);
		name_cell(page, about.text);
	}
	end_table(page, "Storage");
}

static void print_connections(struct status_page *page)
{
	const struct status_connection *connection;

	table_columns(&page->table, "module|port|1local|peer|>QPs|>in error");
	for_each_status(connection, page->status) {
		if (!begin_row(page, false))
			continue;
		cell(page, connection->module);
		name_cell(page, connection->port);
		name_cell(page, connection->local);
		name_cell(page, connection->peer);
		table_number(&page->table, connection->qps);
		table_number(&page->table, connection->qps_in_error);
	}
	end_table(page, "The kernel's connections");
}

static void print_owners(struct status_page *page)
{
	const struct status_owner *owner;

	table_columns(&page->table, "owner|>pid|device|>QPs|>in error|1>CQs|>MRs|>registered");
	for_each_status(owner, page->status) {
		struct phrase name = {};

		if ((page->status->pid && owner->pid != page->status->pid) || !begin_row(page, false))
			continue;
		if (owner->in_kernel)
			phrase_add(&name, "[%s]", owner->name);
		else
			phrase_add(&name, "%s", *owner->name ? safe(owner->name).text : "unknown");
		cell(page, name.text);
		id_cell(page, owner->pid ?: UNKNOWN);
		name_cell(page, owner->device);
		table_number(&page->table, owner->qps);
		table_number(&page->table, owner->qps_in_error);
		number_cell(page, owner->cqs);
		number_cell(page, owner->mrs);
		/* The kernel's are registered anew for each request. */
		cell(page, owner->in_kernel ? "" : format_bytes(owner->mr_bytes).text);
	}
	end_table(page, "Queue pairs and memory regions");
}

static void address_cell(struct status_page *page, const char *host, unsigned int port)
{
	cell(page, *host ? address_format(&(struct address){ host, port }).text : "");
}

static void print_qps(struct status_page *page)
{
	const struct status_qp *qp;
	char title[STATUS_NAME];

	table_columns(&page->table, "port|>QP|type|state|1local|peer|>peer's QP|>sent|>received");
	for_each_status(qp, page->status) {
		name_cell(page, qp->port);
		id_cell(page, qp->number);
		cell(page, qp->type);
		cell(page, qp->state);
		address_cell(page, qp->local, qp->local_port);
		address_cell(page, qp->peer, qp->peer_port);
		id_cell(page, qp->peer_number);
		number_cell(page, qp->packets_sent);
		number_cell(page, qp->packets_received);
	}
	status_print(title, "Queue pairs of process %u, with their packets in %s", page->status->pid,
		     format_duration(STATUS_WATCH_NS).text);
	end_table(page, title);
}

static void print_threads(struct status_page *page)
{
	const struct status_thread *thread;

	table_columns(&page->table, "thread|>id|waits in");
	for_each_status(thread, page->status) {
		if (!begin_row(page, false))
			continue;
		name_cell(page, thread->name);
		id_cell(page, thread->tid);
		cell(page, thread->waits_in);
	}
	end_table(page, "Threads that were blocked throughout");
}

static void print_log(struct status_page *page)
{
	const struct status_log_line *line;
	size_t left = 0, total;

	for_each_status(line, page->status)
		left += log_line_matters(line);
	total = left;
	if (total > LOG_LINES_SHOWN && !page->all)
		print_title(page->out, "The kernel's log: the last %d of %s lines of RDMA trouble",
			    LOG_LINES_SHOWN, format_count(total).text);
	else if (total)
		print_title(page->out, "The kernel's log");
	for_each_status(line, page->status) {
		int column;

		if (!log_line_matters(line) || (left-- > LOG_LINES_SHOWN && !page->all))
			continue;
		column = fprintf(page->out, "%.19s  ",
				 format_wall_time(page->summary->session, line->time_ns).text);
		print_wrapped(page->out, column, escaped(line->text).text);
	}
}

static void print_tracing(struct status_page *page)
{
	const struct status_tracing *tracing;

	table_columns(&page->table, "what|can be traced");
	for_each_status(tracing, page->status) {
		struct phrase answer = {};

		phrase_add(&answer, "%s%s", tracing->possible ? "yes, " : "no: ", tracing->how);
		cell(page, tracing->what);
		cell(page, answer.text);
	}
	end_table(page, "Tracing");
}

void text_write_status(FILE *out, const struct assessment *assessment, bool all)
{
	struct status_page page = { out, &assessment->status, &assessment->summary, all };
	struct verdict verdict = status_verdict(assessment);

	print_styled(out, verdict.style, "%s ", verdict.word);
	print_wrapped(out, strlen(verdict.word) + 1, escaped(verdict.text.text).text);
	print_field(out, "Host", "%s, Linux %s, at %s", safe(page.status->hostname).text,
		    page.status->kernel,
		    format_wall_time(page.summary->session, page.status->time_ns).text);
	print_findings(&page);
	print_qps(&page);
	print_devices(&page);
	print_ports(&page);
	print_counters(&page);
	print_storage(&page);
	print_connections(&page);
	print_owners(&page);
	print_threads(&page);
	print_log(&page);
	print_tracing(&page);
}

// SPDX-License-Identifier: GPL-2.0
#include "model/port_counters.h"
#include "output/json.h"
#include "output/json_build.h"
#include "output/status.h"

/* An empty text is one that is not known. */
static json_object *word(const char *text)
{
	return json_word(*text ? text : NULL);
}

static json_object *name(const char *text)
{
	return json_name(*text ? text : NULL);
}

static void fill_device(json_object *row, const struct status_device *device)
{
	json_set(row, "name", name(device->name));
	json_set(row, "model", word(device->model));
	json_set(row, "driver", word(device->driver));
	json_set(row, "firmware", word(device->firmware));
	json_set(row, "bus_address", word(device->bus_address));
}

static void fill_port(json_object *row, const struct status_port *port)
{
	json_set(row, "name", name(port->name));
	json_set(row, "state", word(port->state));
	json_set(row, "physical_state", word(port->physical_state));
	json_set(row, "link_layer", word(port->link_layer));
	json_set(row, "rate_bps", json_number(port->rate));
	json_set(row, "mtu", json_number(port->rdma_mtu));
	json_set(row, "interface", name(port->interface));
	json_set(row, "interface_mtu", json_number(port->interface_mtu));
	json_set(row, "lid", json_number(redacting() ? UNKNOWN : port->lid));
	json_set(row, "software", json_flag(port->software));
}

static void fill_counter(json_object *row, const struct status_counter *counter)
{
	const struct port_counter *about = port_counter(counter->name);

	json_set(row, "port", name(counter->port));
	json_set(row, "name", word(counter->name));
	json_set(row, "value", json_count(counter->value));
	json_set(row, "rise", json_number(counter->rise));
	json_set(row, "class", json_word(about ? counter_class_name(about->class) : NULL));
	json_set(row, "meaning", json_word(about ? about->meaning : NULL));
}

static void fill_storage(json_object *row, const struct status_storage *storage)
{
	json_set(row, "protocol", json_word(protocol_name(storage->protocol)));
	json_set(row, "side", json_word(side_name(storage->side)));
	json_set(row, "kind", word(storage->kind));
	json_set(row, "name", name(storage->name));
	json_set(row, "source", name(storage->source));
	json_set(row, "group", name(storage->group));
	json_set(row, "peer", name(storage->peer));
	json_set(row, "port", name(storage->port));
	json_set(row, "transport", word(storage->transport));
	json_set(row, "state", word(storage->state));
	json_set(row, "up", storage->health == STORAGE_UNJUDGED ? NULL :
		 json_flag(storage->health == STORAGE_UP));
	json_set(row, "in_flight", json_number(storage->in_flight));
	json_set(row, "stuck", json_number(storage->stuck));
	json_set(row, "detail", word(storage->detail));
}

static void fill_connection(json_object *row, const struct status_connection *connection)
{
	json_set(row, "module", word(connection->module));
	json_set(row, "port", name(connection->port));
	json_set(row, "local", name(connection->local));
	json_set(row, "peer", name(connection->peer));
	json_set(row, "qps", json_count(connection->qps));
	json_set(row, "qps_in_error", json_count(connection->qps_in_error));
}

static void fill_owner(json_object *row, const struct status_owner *owner)
{
	json_set(row, "name", owner->in_kernel ? word(owner->name) : name(owner->name));
	json_set(row, "pid", json_number(owner->pid ?: UNKNOWN));
	json_set(row, "kernel", json_flag(owner->in_kernel));
	json_set(row, "device", name(owner->device));
	json_set(row, "qps", json_count(owner->qps));
	json_set(row, "qps_in_error", json_count(owner->qps_in_error));
	json_set(row, "cqs", json_number(owner->cqs));
	json_set(row, "mrs", json_number(owner->mrs));
	json_set(row, "mr_bytes", json_number(owner->in_kernel ? UNKNOWN : owner->mr_bytes));
}

static void fill_qp(json_object *row, const struct status_qp *qp)
{
	json_set(row, "port", name(qp->port));
	json_set(row, "number", json_count(qp->number));
	json_set(row, "type", word(qp->type));
	json_set(row, "state", word(qp->state));
	json_set(row, "local", name(qp->local));
	json_set(row, "local_port", json_number(qp->local_port ?: UNKNOWN));
	json_set(row, "peer", name(qp->peer));
	json_set(row, "peer_port", json_number(qp->peer_port ?: UNKNOWN));
	json_set(row, "peer_number", json_number(qp->peer_number));
	json_set(row, "packets_sent", json_number(qp->packets_sent));
	json_set(row, "packets_received", json_number(qp->packets_received));
}

static void fill_thread(json_object *row, const struct status_thread *thread)
{
	json_set(row, "tid", json_count(thread->tid));
	json_set(row, "name", name(thread->name));
	json_set(row, "waits_in", word(thread->waits_in));
}

static void fill_log_line(json_object *row, const struct status_log_line *line)
{
	json_set(row, "time_ns", json_number(line->time_ns));
	json_set(row, "level", json_count(line->level));
	json_set(row, "text", word(line->text));
}

static void fill_tracing(json_object *row, const struct status_tracing *tracing)
{
	json_set(row, "what", word(tracing->what));
	json_set(row, "possible", json_flag(tracing->possible));
	json_set(row, "how", word(tracing->how));
}

static void fill_gap(json_object *row, const struct status_gap *gap)
{
	json_set(row, "what", name(gap->what));
	json_set(row, "why", word(gap->why));
}

#define write_list(document, status, key, type) do {		\
	const struct status_##type *each;			\
								\
	json_begin_rows(document, key);				\
	for_each_status(each, status) {				\
		json_object *row = json_new_object();		\
								\
		fill_##type(row, each);				\
		json_row(document, row);			\
	}							\
	json_end_rows(document);				\
} while (0)

void json_write_status(FILE *out, const struct assessment *assessment)
{
	const struct host_status *status = &assessment->status;
	struct json_document document = { .out = out };

	json_member(&document, "schema", json_count(JSON_SCHEMA));
	json_member(&document, "verdict", json_word(status_verdict(assessment).word));
	json_member(&document, "hostname", name(status->hostname));
	json_member(&document, "kernel", word(status->kernel));
	json_member(&document, "time_ns", json_number(status->time_ns));
	json_member(&document, "wall_offset_ns", json_number(status->wall_offset_ns));
	json_member(&document, "watched_ns", json_number(STATUS_WATCH_NS));
	json_member(&document, "pid", json_number(status->pid ?: UNKNOWN));
	json_write_findings(&document, &assessment->summary);
	write_list(&document, status, "unseen", gap);
	write_list(&document, status, "devices", device);
	write_list(&document, status, "ports", port);
	write_list(&document, status, "counters", counter);
	write_list(&document, status, "storage", storage);
	write_list(&document, status, "connections", connection);
	write_list(&document, status, "owners", owner);
	write_list(&document, status, "qps", qp);
	write_list(&document, status, "blocked_threads", thread);
	write_list(&document, status, "log", log_line);
	write_list(&document, status, "tracing", tracing);
	json_end(&document);
}

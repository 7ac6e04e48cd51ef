// SPDX-License-Identifier: GPL-2.0
/* The reader's entry points. */
#include <stdlib.h>

#include "protocol/nvme/handlers/handlers.h"
#include "protocol/nvme/nvme.h"

static void thread_release(void *state)
{
	struct nvme_thread *thread = state;

	thread_unlink(&thread->sent);
	thread_unlink(&thread->completed);
	thread_unlink(&thread->received);
}

static void *nvme_create(struct session *session)
{
	static const struct thread_type thread_type = {
		.size = sizeof(struct nvme_thread), .release = thread_release,
	};
	struct nvme *nvme = xzalloc(sizeof(*nvme));

	nvme->session = session;
	nvme->hosts = xzalloc(session_host_count(session) * sizeof(*nvme->hosts));
	nvme->threads = (struct thread_table){ session, &thread_type };
	return nvme;
}

static void nvme_destroy(void *state)
{
	struct nvme *nvme = state;
	struct pending_list *commands[] = {
		&nvme->sent, &nvme->retrying, &nvme->failed, &nvme->moved, &nvme->answered,
		&nvme->unproven_commands
	};
	struct pending_list *execs[] = { &nvme->running, &nvme->done, &nvme->unproven_execs };
	struct association *association;
	struct nvme_command *command;
	struct nvme_execution *exec;
	struct nvme_queue *queue;
	struct nvme_disk *disk;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		pending_for_each(command, commands[i], half.pending)
			nvme_command_free(nvme, command);
	for (size_t i = 0; i < ARRAY_SIZE(execs); i++)
		pending_for_each(exec, execs[i], half.pending)
			nvme_exec_free(nvme, exec);
	table_for_each(queue, &nvme->queues, entry)
		nvme_queue_free(nvme, queue);
	table_for_each(association, &nvme->associations, entry)
		free(association->in_flight);
	table_for_each(disk, &nvme->disks_by_dev, by_dev)
		table_remove(&nvme->disks_by_dev, &disk->by_dev);
	table_delete_all(&nvme->associations);
	table_delete_all(&nvme->controllers);
	table_delete_all(&nvme->disks);
	table_delete_all(&nvme->submitters);
	threads_free(&nvme->threads);
	free(nvme->hosts);
	free(nvme);
}

/* Newest first: those before one that is marked were marked with it. */
static void mark_near_loss(const struct pending_list *list)
{
	struct nvme_half *half;

	pending_for_each_reverse(half, list, pending) {
		if (half->flags & REQUEST_NEAR_LOSS)
			break;
		half->flags |= REQUEST_NEAR_LOSS;
	}
}

static void nvme_events_lost(void *state, const struct event *marker)
{
	struct nvme *nvme = state;

	nvme->lost_events++;
	nvme->hosts[marker->host].gap_ns = marker->time;
	mark_near_loss(&nvme->sent);
	mark_near_loss(&nvme->retrying);
	mark_near_loss(&nvme->running);
	threads_forget_host(&nvme->threads, marker->host);
}

static void nvme_advance(void *state, s64 now_ns)
{
	struct nvme *nvme = state;

	nvme_settle_closing(nvme, now_ns, false);
	nvme_release(nvme, now_ns, false);
	threads_expire(&nvme->threads, now_ns);
}

static void nvme_finish(void *state)
{
	struct nvme *nvme = state;
	s64 end_ns = max64(session_end_ns(nvme->session), 0);

	nvme_settle_closing(nvme, end_ns, true);
	nvme_release(nvme, end_ns, true);
	nvme_report_gaps(nvme);
}

const struct protocol nvme_protocol = {
	.families = (const struct event_family *const[]){
		&nvme_client_family, &nvme_target_family, &nvme_block_family, &nvme_cm_family,
		&nvme_own_client_family, &nvme_own_target_family, &nvme_probed_family, NULL
	},
	.create = nvme_create,
	.destroy = nvme_destroy,
	.cm = nvme_on_cm,
	.block = nvme_on_block,
	.events_lost = nvme_events_lost,
	.advance = nvme_advance,
	.finish = nvme_finish,
	.each_pending = nvme_each_pending,
	.port = NVME_RDMA_PORT,
};

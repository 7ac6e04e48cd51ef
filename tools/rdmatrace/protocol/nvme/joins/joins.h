/* SPDX-License-Identifier: GPL-2.0 */
/* Pairing the two ends of commands and controllers, and handing out what they show. */
#ifndef RDMATRACE_PROTOCOL_NVME_JOINS_H
#define RDMATRACE_PROTOCOL_NVME_JOINS_H

#include "protocol/nvme/stores/state.h"

/* join.c */
/* @event sends a command: a new one, or another attempt of one. @disk may be NULL. */
struct nvme_command *nvme_begin_attempt(struct nvme *nvme, const struct event *event,
					struct controller *controller, struct nvme_disk *disk,
					const struct nvme_capsule *capsule);
/* @event brings a command to the target. */
struct nvme_execution *nvme_begin_exec(struct nvme *nvme, const struct event *event,
				       struct controller *controller,
				       const struct nvme_capsule *capsule);

/* release.c */
/* Ends an attempt. If it is @final, so is the command. */
void nvme_command_end(struct nvme *nvme, struct nvme_command *command, s64 time_ns, bool final);
/* Fails a command that was waiting for a path. @error is the block layer's, or 0. */
void nvme_command_give_up(struct nvme *nvme, struct nvme_command *command, s64 time_ns, int error);
void nvme_exec_end(struct nvme *nvme, struct nvme_execution *exec, s64 time_ns);
/* Hands out what has waited long enough, and at the @end all that has ended. */
void nvme_release(struct nvme *nvme, s64 now_ns, bool end);
void nvme_each_pending(void *state);

/* gaps.c */
/* Whether this side's ends of commands were not recorded, so that all seem to be pending. */
bool nvme_lacks_ends(const struct nvme *nvme, const struct controller *controller);
/* At the end: says what was left out, and why. */
void nvme_report_gaps(struct nvme *nvme);

/* emit.c */
void nvme_emit_command(struct nvme *nvme, struct nvme_command *command, enum outcome outcome);
void nvme_emit_exec(struct nvme *nvme, struct nvme_execution *exec);
/* Whether @exec is a write that is known to wait for its RDMA Read. */
bool nvme_is_fetching(const struct nvme_execution *exec);

/* stall.c */
/* Of a command that its client has waited @waited_ns for. @exec may be NULL. */
struct nvme_stall nvme_stall_of(struct nvme *nvme, const struct nvme_execution *exec, s64 waited_ns,
				s64 now_ns);
/* Of the oldest command of a target's @controller. */
struct nvme_stall nvme_targets_stall(struct nvme *nvme, const struct controller *controller,
				     s64 now_ns);
/* False, with nothing signalled, if @stall blames no one. @timed_out: an event has said so. */
bool nvme_signal_stall(const struct signal_origin *at, struct nvme_stall stall, bool timed_out);

/* closing.c */
void nvme_begin_closing(struct nvme *nvme, struct association *association, s64 time_ns);
/* Ends that: the association was lost, or else closed in good order. */
void nvme_end_closing(struct nvme *nvme, struct association *association, s64 time_ns, bool lost);
void nvme_settle_closing(struct nvme *nvme, s64 now_ns, bool end);
void nvme_signal_failover(struct nvme *nvme, struct association *from, s64 time_ns);
/* A target's controller has gone. @asker is the process that removed it, if one did. */
void nvme_target_closed(struct nvme *nvme, struct controller *controller, s64 time_ns, bool by_peer,
			const struct submitter *asker);

/* connect.c */
/* The association that a new attempt to reach @server belongs to. */
struct association *nvme_association_to_connect(struct nvme *nvme, unsigned int host,
						struct address client, struct address server);
void nvme_client_connects(struct nvme *nvme, struct controller *controller, bool admin,
			  s64 time_ns);
void nvme_client_connected(struct nvme *nvme, struct controller *controller, bool admin,
			   unsigned int status, s64 time_ns);
/* @controller is NULL if the Connect failed. */
void nvme_target_connected(struct nvme *nvme, const struct event *event,
			   struct controller *controller, bool admin, unsigned int status,
			   s64 arrived_ns);
/* Gives @association what its admin @queue shows. */
void nvme_describe_association(struct nvme *nvme, struct association *association,
			       const struct nvme_queue *queue);
/* Gives a target's new @controller its association, by its admin @queue. */
void nvme_target_opens(struct nvme *nvme, struct controller *controller, struct nvme_queue *queue,
		       s64 time_ns);
/* Where a target's failure to accept @queue is signalled; with no life if its client does that. */
struct signal_origin nvme_refusal_origin(struct nvme *nvme, unsigned int host,
					 const struct nvme_queue *queue, s64 time_ns);
void nvme_signal_connect_status(const struct signal_origin *at, unsigned int status);

#endif

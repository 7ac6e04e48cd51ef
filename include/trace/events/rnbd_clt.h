/* SPDX-License-Identifier: GPL-2.0 */
/*
 * RNBD client events. <trace/misc/rnbd.h> explains the common fields.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rnbd_clt

#if !defined(_TRACE_EVENTS_RNBD_CLT_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_EVENTS_RNBD_CLT_H

#include <linux/tracepoint.h>
#include <trace/misc/rnbd.h>

/*
 * Sessions
 */

/* The paths are up and the server has answered SESS_INFO. Can be replayed. */
TRACE_EVENT(rnbd_clt_sess_open,
	TP_PROTO(const struct rnbd_clt_session *sess, bool replay),

	TP_ARGS(sess, replay),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, queue_depth)
		__field(u32, max_io_size)
		__field(u32, max_segments)
		__field(u32, poll_queues)
		__field(u8, version)
		__field(u8, replay)
		rtrs_name(sessname, sess->sessname, NAME_MAX)
	),

	TP_fast_assign(
		__entry->sess = sess->trace_id;
		__entry->queue_depth = sess->queue_depth;
		__entry->max_io_size = sess->max_io_size;
		__entry->max_segments = sess->max_segments;
		__entry->poll_queues = sess->nr_poll_queues;
		__entry->version = sess->ver;
		__entry->replay = replay;
		rtrs_assign_name(sessname, sess->sessname);
	),

	TP_printk("sess=0x%08x queue_depth=%u max_io_size=%u max_segments=%u poll_queues=%u version=%u replay=%u sessname=%s",
		  __entry->sess, __entry->queue_depth, __entry->max_io_size,
		  __entry->max_segments, __entry->poll_queues, __entry->version,
		  __entry->replay, __get_str(sessname))
);

DECLARE_EVENT_CLASS(rnbd_clt_sess_class,
	TP_PROTO(const struct rnbd_clt_session *sess),

	TP_ARGS(sess),

	TP_STRUCT__entry(
		__field(u32, sess)
		rtrs_name(sessname, sess->sessname, NAME_MAX)
	),

	TP_fast_assign(
		__entry->sess = sess->trace_id;
		rtrs_assign_name(sessname, sess->sessname);
	),

	TP_printk("sess=0x%08x sessname=%s", __entry->sess, __get_str(sessname))
);

#define DEFINE_RNBD_CLT_SESS_EVENT(name)				\
	DEFINE_EVENT(rnbd_clt_sess_class, name,				\
		TP_PROTO(const struct rnbd_clt_session *sess),		\
		TP_ARGS(sess))

/* The last user of an open session has gone. */
DEFINE_RNBD_CLT_SESS_EVENT(rnbd_clt_sess_close);

/* The session's last path went down, by a fault or because it is closing. */
DEFINE_RNBD_CLT_SESS_EVENT(rnbd_clt_link_down);

/* A path is back after rnbd_clt_link_down. The devices are opened again. */
DEFINE_RNBD_CLT_SESS_EVENT(rnbd_clt_link_up);

/*
 * Devices
 */

/* sectors is the capacity, in 512 bytes. pathname is the server's device. */
DECLARE_EVENT_CLASS(rnbd_clt_dev_class,
	TP_PROTO(const struct rnbd_clt_dev *dev, bool replay),

	TP_ARGS(dev, replay),

	TP_STRUCT__entry(
		__field(u64, sectors)
		__field(u32, sess)
		__field(u32, dev_id)
		__field(u32, major)
		__field(u32, minor)
		__field(u8, access)
		__field(u8, replay)
		rtrs_name(disk, dev->gd->disk_name, DISK_NAME_LEN)
		rtrs_name(sessname, dev->sess->sessname, NAME_MAX)
		rtrs_name(pathname, dev->pathname, NAME_MAX)
	),

	TP_fast_assign(
		__entry->sectors = get_capacity(dev->gd);
		__entry->sess = dev->sess->trace_id;
		__entry->dev_id = dev->device_id;
		rnbd_assign_devt(disk_devt(dev->gd));
		__entry->access = dev->access_mode;
		__entry->replay = replay;
		rtrs_assign_name(disk, dev->gd->disk_name);
		rtrs_assign_name(sessname, dev->sess->sessname);
		rtrs_assign_name(pathname, dev->pathname);
	),

	TP_printk("sess=0x%08x dev_id=%u major=%u minor=%u sectors=%llu access=%s replay=%u disk=%s sessname=%s pathname=%s",
		  __entry->sess, __entry->dev_id, __entry->major, __entry->minor,
		  __entry->sectors, rnbd_show_access(__entry->access),
		  __entry->replay, __get_str(disk), __get_str(sessname),
		  __get_str(pathname))
);

#define DEFINE_RNBD_CLT_DEV_EVENT(name)					\
	DEFINE_EVENT(rnbd_clt_dev_class, name,				\
		TP_PROTO(const struct rnbd_clt_dev *dev, bool replay),	\
		TP_ARGS(dev, replay))

/* The disk has been added; a partition scan comes earlier. Can be replayed. */
DEFINE_RNBD_CLT_DEV_EVENT(rnbd_clt_dev_map);

/* A disconnected device is open on the server again, maybe with a new dev_id. */
DEFINE_RNBD_CLT_DEV_EVENT(rnbd_clt_dev_remap);

/* The capacity changed, through sysfs or in a remap. */
DEFINE_RNBD_CLT_DEV_EVENT(rnbd_clt_dev_resize);

/* The disk is about to be removed. */
DEFINE_RNBD_CLT_DEV_EVENT(rnbd_clt_dev_unmap);

/* A write to map_device failed. The events before it say at which step. */
TRACE_EVENT(rnbd_clt_map_failed,
	TP_PROTO(const char *sessname, const char *pathname, int error),

	TP_ARGS(sessname, pathname, error),

	TP_STRUCT__entry(
		__field(int, error)
		rtrs_name(sessname, sessname, NAME_MAX)
		rtrs_name(pathname, pathname, NAME_MAX)
	),

	TP_fast_assign(
		__entry->error = error;
		rtrs_assign_name(sessname, sessname);
		rtrs_assign_name(pathname, pathname);
	),

	TP_printk("error=%d sessname=%s pathname=%s",
		  __entry->error, __get_str(sessname), __get_str(pathname))
);

/*
 * Control messages
 */

/* A control message is about to go to RTRS. It takes a buffer as I/O does. */
TRACE_EVENT(rnbd_clt_msg_send,
	TP_PROTO(const struct rnbd_iu *iu, const struct rnbd_msg_hdr *hdr),

	TP_ARGS(iu, hdr),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, buf)
		__field(u16, type)
	),

	TP_fast_assign(
		__entry->sess = iu->trace_sess;
		__entry->buf = rtrs_clt_trace_buf_id(iu->permit);
		__entry->type = le16_to_cpu(hdr->type);
	),

	TP_printk("sess=0x%08x buf=%u type=%s",
		  __entry->sess, __entry->buf, rnbd_show_msg_type(__entry->type))
);

/* That message was answered, or could not be sent, or lost its last path. */
TRACE_EVENT(rnbd_clt_msg_done,
	TP_PROTO(const struct rnbd_iu *iu, int error),

	TP_ARGS(iu, error),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, buf)
		__field(int, error)
	),

	TP_fast_assign(
		__entry->sess = iu->trace_sess;
		__entry->buf = rtrs_clt_trace_buf_id(iu->permit);
		__entry->error = error;
	),

	TP_printk("sess=0x%08x buf=%u error=%d",
		  __entry->sess, __entry->buf, __entry->error)
);

/*
 * Block I/O. op, sync, fua, sector and bytes are as on the wire, where a flush
 * has fua set and all ones for a sector.
 */

#define rnbd_clt_assign_rq(dev, rq)					\
	do {								\
		__entry->sector = blk_rq_pos(rq);			\
		__entry->sess = (dev)->sess->trace_id;			\
		__entry->bytes = blk_rq_bytes(rq);			\
		rnbd_assign_devt(disk_devt((rq)->q->disk));		\
		rnbd_assign_rw(rq_to_rnbd_flags(rq));			\
	} while (0)

/*
 * A request has a buffer and is about to go to RTRS. queued_ns is its age in
 * the block layer, or 0 if that keeps no times for this disk.
 */
TRACE_EVENT(rnbd_clt_io_submit,
	TP_PROTO(const struct rnbd_clt_dev *dev, struct request *rq,
		 const struct rnbd_iu *iu),

	TP_ARGS(dev, rq, iu),

	TP_STRUCT__entry(
		__field(u64, sector)
		__field(u64, queued_ns)
		__field(u32, sess)
		__field(u32, buf)
		__field(u32, dev_id)
		__field(u32, bytes)
		__field(u32, minor)
		__field(u16, major)
		__field(u8, op)
		__field(u8, sync)
		__field(u8, fua)
	),

	TP_fast_assign(
		rnbd_clt_assign_rq(dev, rq);
		__entry->queued_ns = rq->start_time_ns ?
				     ktime_get_ns() - rq->start_time_ns : 0;
		__entry->buf = rtrs_clt_trace_buf_id(iu->permit);
		__entry->dev_id = dev->device_id;
	),

	TP_printk("sess=0x%08x buf=%u dev_id=%u major=%u minor=%u op=%s sync=%u fua=%u sector=%llu bytes=%u queued_ns=%llu",
		  __entry->sess, __entry->buf, __entry->dev_id, __entry->major,
		  __entry->minor, rnbd_show_op(__entry->op), __entry->sync,
		  __entry->fua, __entry->sector, __entry->bytes,
		  __entry->queued_ns)
);

DECLARE_EVENT_CLASS(rnbd_clt_io_end_class,
	TP_PROTO(const struct rnbd_clt_dev *dev, struct request *rq,
		 const struct rnbd_iu *iu, int error),

	TP_ARGS(dev, rq, iu, error),

	TP_STRUCT__entry(
		__field(u64, sector)
		__field(u32, sess)
		__field(u32, buf)
		__field(int, error)
		__field(u32, bytes)
		__field(u32, minor)
		__field(u16, major)
		__field(u8, op)
		__field(u8, sync)
		__field(u8, fua)
	),

	TP_fast_assign(
		rnbd_clt_assign_rq(dev, rq);
		__entry->buf = rtrs_clt_trace_buf_id(iu->permit);
		__entry->error = error;
	),

	TP_printk("sess=0x%08x buf=%u major=%u minor=%u op=%s sync=%u fua=%u sector=%llu bytes=%u error=%d",
		  __entry->sess, __entry->buf, __entry->major, __entry->minor,
		  rnbd_show_op(__entry->op), __entry->sync, __entry->fua,
		  __entry->sector, __entry->bytes, __entry->error)
);

#define DEFINE_RNBD_CLT_IO_END_EVENT(name)				\
	DEFINE_EVENT(rnbd_clt_io_end_class, name,			\
		TP_PROTO(const struct rnbd_clt_dev *dev, struct request *rq, \
			 const struct rnbd_iu *iu, int error),		\
		TP_ARGS(dev, rq, iu, error))

/* A submitted request is about to be completed to the block layer. */
DEFINE_RNBD_CLT_IO_END_EVENT(rnbd_clt_io_done);

/*
 * A request could not be sent, and gives its buffer back. After -EAGAIN or
 * -ENOMEM the block layer tries again; any other error fails the request.
 */
DEFINE_RNBD_CLT_IO_END_EVENT(rnbd_clt_io_failed);

DECLARE_EVENT_CLASS(rnbd_clt_rq_class,
	TP_PROTO(const struct rnbd_clt_dev *dev, struct request *rq),

	TP_ARGS(dev, rq),

	TP_STRUCT__entry(
		__field(u64, sector)
		__field(u32, sess)
		__field(u32, bytes)
		__field(u32, minor)
		__field(u16, major)
		__field(u8, op)
		__field(u8, sync)
		__field(u8, fua)
	),

	TP_fast_assign(
		rnbd_clt_assign_rq(dev, rq);
	),

	TP_printk("sess=0x%08x major=%u minor=%u op=%s sync=%u fua=%u sector=%llu bytes=%u",
		  __entry->sess, __entry->major, __entry->minor,
		  rnbd_show_op(__entry->op), __entry->sync, __entry->fua,
		  __entry->sector, __entry->bytes)
);

#define DEFINE_RNBD_CLT_RQ_EVENT(name)					\
	DEFINE_EVENT(rnbd_clt_rq_class, name,				\
		TP_PROTO(const struct rnbd_clt_dev *dev, struct request *rq), \
		TP_ARGS(dev, rq))

/* Every permit is taken, so the request waits. It may do so several times. */
DEFINE_RNBD_CLT_RQ_EVENT(rnbd_clt_io_wait);

/* The request fails at once with -EIO: the device is disconnected or unmapped. */
DEFINE_RNBD_CLT_RQ_EVENT(rnbd_clt_io_offline);

#endif /* _TRACE_EVENTS_RNBD_CLT_H */

#include <trace/define_trace.h>

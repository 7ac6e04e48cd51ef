/* SPDX-License-Identifier: GPL-2.0 */
/*
 * RNBD server events. <trace/misc/rnbd.h> explains the common fields.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rnbd_srv

#if !defined(_TRACE_EVENTS_RNBD_SRV_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_EVENTS_RNBD_SRV_H

#include <linux/tracepoint.h>
#include <trace/misc/rnbd.h>

/*
 * Sessions
 */

DECLARE_EVENT_CLASS(rnbd_srv_sess_class,
	TP_PROTO(const struct rnbd_srv_session *sess, bool replay),

	TP_ARGS(sess, replay),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, queue_depth)
		__field(u8, replay)
		rtrs_name(sessname, sess->sessname, NAME_MAX)
	),

	TP_fast_assign(
		__entry->sess = sess->trace_id;
		__entry->queue_depth = sess->queue_depth;
		__entry->replay = replay;
		rtrs_assign_name(sessname, sess->sessname);
	),

	TP_printk("sess=0x%08x queue_depth=%u replay=%u sessname=%s",
		  __entry->sess, __entry->queue_depth, __entry->replay,
		  __get_str(sessname))
);

#define DEFINE_RNBD_SRV_SESS_EVENT(name)				\
	DEFINE_EVENT(rnbd_srv_sess_class, name,				\
		TP_PROTO(const struct rnbd_srv_session *sess, bool replay), \
		TP_ARGS(sess, replay))

/* The session's first path is up. Can be replayed. */
DEFINE_RNBD_SRV_SESS_EVENT(rnbd_srv_sess_open);

/* Its last path has gone, and its devices are closed. One for every open. */
DEFINE_RNBD_SRV_SESS_EVENT(rnbd_srv_sess_close);

/*
 * Devices
 */

/*
 * An OPEN message was handled. pathname is what the client asked for. major,
 * minor, sectors and disk describe the backing device; after an error they and
 * dev_id are 0 or empty. Can be replayed.
 */
TRACE_EVENT(rnbd_srv_dev_open,
	TP_PROTO(const struct rnbd_srv_session *sess,
		 const struct rnbd_srv_sess_dev *sess_dev, const char *pathname,
		 u8 access, int error, bool replay),

	TP_ARGS(sess, sess_dev, pathname, access, error, replay),

	TP_STRUCT__entry(
		__field(u64, sectors)
		__field(u32, sess)
		__field(u32, dev_id)
		__field(int, error)
		__field(u32, major)
		__field(u32, minor)
		__field(u8, access)
		__field(u8, replay)
		rtrs_name(disk, sess_dev ? sess_dev->dev->name : "", NAME_MAX)
		rtrs_name(pathname, pathname, NAME_MAX)
	),

	TP_fast_assign(
		struct block_device *bdev = sess_dev ? sess_dev->trace_bdev : NULL;

		__entry->sectors = bdev ? bdev_nr_sectors(bdev) : 0;
		__entry->sess = sess->trace_id;
		__entry->dev_id = sess_dev ? sess_dev->device_id : 0;
		__entry->error = error;
		rnbd_assign_devt(bdev ? bdev->bd_dev : 0);
		__entry->access = access;
		__entry->replay = replay;
		rtrs_assign_name(disk, sess_dev ? sess_dev->dev->name : "");
		rtrs_assign_name(pathname, pathname);
	),

	TP_printk("sess=0x%08x dev_id=%u error=%d major=%u minor=%u sectors=%llu access=%s replay=%u disk=%s pathname=%s",
		  __entry->sess, __entry->dev_id, __entry->error, __entry->major,
		  __entry->minor, __entry->sectors,
		  rnbd_show_access(__entry->access), __entry->replay,
		  __get_str(disk), __get_str(pathname))
);

/*
 * An open device stops taking I/O: by a CLOSE message, with its session, or
 * (forced) through the server's force_close file.
 */
TRACE_EVENT(rnbd_srv_dev_close,
	TP_PROTO(const struct rnbd_srv_sess_dev *sess_dev),

	TP_ARGS(sess_dev),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, dev_id)
		__field(u8, forced)
		rtrs_name(pathname, sess_dev->pathname, NAME_MAX)
	),

	TP_fast_assign(
		__entry->sess = sess_dev->sess->trace_id;
		__entry->dev_id = sess_dev->device_id;
		__entry->forced = sess_dev->keep_id;
		rtrs_assign_name(pathname, sess_dev->pathname);
	),

	TP_printk("sess=0x%08x dev_id=%u forced=%u pathname=%s",
		  __entry->sess, __entry->dev_id, __entry->forced,
		  __get_str(pathname))
);

/*
 * Requests. After a failover, two paths can each hold a copy of one request,
 * so these events name the path too.
 */

#define rnbd_srv_assign_op(id)						\
	rtrs_srv_trace_op_ids(id, &__entry->sess, &__entry->path, &__entry->buf)

#define rnbd_srv_assign_msg(msg)					\
	do {								\
		__entry->sector = le64_to_cpu((msg)->sector);		\
		__entry->dev_id = le32_to_cpu((msg)->device_id);	\
		__entry->bytes = le32_to_cpu((msg)->bi_size);		\
		rnbd_assign_rw(le32_to_cpu((msg)->rw));			\
	} while (0)

/* A control message is about to be handled. rtrs_srv_response has the result. */
TRACE_EVENT_CONDITION(rnbd_srv_msg,
	TP_PROTO(const struct rtrs_srv_op *id, u16 type),

	TP_ARGS(id, type),

	TP_CONDITION(type != RNBD_MSG_IO),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(u16, type)
	),

	TP_fast_assign(
		rnbd_srv_assign_op(id);
		__entry->type = type;
	),

	TP_printk("sess=0x%08x path=0x%08x buf=%u type=%s",
		  __entry->sess, __entry->path, __entry->buf,
		  rnbd_show_msg_type(__entry->type))
);

/* A bio is about to be submitted to the backing device, major and minor. */
TRACE_EVENT(rnbd_srv_io_submit,
	TP_PROTO(const struct rtrs_srv_op *id, const struct rnbd_msg_io *msg,
		 const struct bio *bio),

	TP_ARGS(id, msg, bio),

	TP_STRUCT__entry(
		__field(u64, sector)
		__field(u32, sess)
		__field(u32, path)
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
		rnbd_srv_assign_op(id);
		rnbd_srv_assign_msg(msg);
		rnbd_assign_devt(bio->bi_bdev->bd_dev);
	),

	TP_printk("sess=0x%08x path=0x%08x buf=%u dev_id=%u major=%u minor=%u op=%s sync=%u fua=%u sector=%llu bytes=%u",
		  __entry->sess, __entry->path, __entry->buf, __entry->dev_id,
		  __entry->major, __entry->minor, rnbd_show_op(__entry->op),
		  __entry->sync, __entry->fua, __entry->sector, __entry->bytes)
);

/*
 * An I/O never reaches the backing device, and is answered with error.
 * -ENOTCONN means that no device is open under dev_id.
 */
TRACE_EVENT(rnbd_srv_io_reject,
	TP_PROTO(const struct rtrs_srv_op *id, const struct rnbd_msg_io *msg,
		 int error),

	TP_ARGS(id, msg, error),

	TP_STRUCT__entry(
		__field(u64, sector)
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(u32, dev_id)
		__field(u32, bytes)
		__field(int, error)
		__field(u8, op)
		__field(u8, sync)
		__field(u8, fua)
	),

	TP_fast_assign(
		rnbd_srv_assign_op(id);
		rnbd_srv_assign_msg(msg);
		__entry->error = error;
	),

	TP_printk("sess=0x%08x path=0x%08x buf=%u dev_id=%u op=%s sync=%u fua=%u sector=%llu bytes=%u error=%d",
		  __entry->sess, __entry->path, __entry->buf, __entry->dev_id,
		  rnbd_show_op(__entry->op), __entry->sync, __entry->fua,
		  __entry->sector, __entry->bytes, __entry->error)
);

/* The backing device completed the bio. */
TRACE_EVENT(rnbd_srv_io_done,
	TP_PROTO(const struct rtrs_srv_op *id,
		 const struct rnbd_srv_sess_dev *sess_dev, const struct bio *bio),

	TP_ARGS(id, sess_dev, bio),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(u32, dev_id)
		__field(int, error)
	),

	TP_fast_assign(
		rnbd_srv_assign_op(id);
		__entry->dev_id = sess_dev->device_id;
		__entry->error = blk_status_to_errno(bio->bi_status);
	),

	TP_printk("sess=0x%08x path=0x%08x buf=%u dev_id=%u error=%d",
		  __entry->sess, __entry->path, __entry->buf, __entry->dev_id,
		  __entry->error)
);

#endif /* _TRACE_EVENTS_RNBD_SRV_H */

#include <trace/define_trace.h>

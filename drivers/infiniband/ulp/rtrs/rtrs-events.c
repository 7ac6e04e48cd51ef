// SPDX-License-Identifier: GPL-2.0
/*
 * What the trace events of RTRS and of its users have in common.
 */
/* patch: rtrs_replay */
#include <linux/debugfs.h>
/* patch: end */
#include <linux/module.h>

#include "rtrs-pri.h"

/* patch: rtrs_replay */
static DEFINE_MUTEX(live_lock);
static LIST_HEAD(live_list);
static struct dentry *debugfs_dir;

/**
 * rtrs_live_add() - list an object for replay, unless it is listed already
 * @live: part of the object, zeroed when that was allocated
 * @replay: emits the object's open event; must take no lock of the driver
 */
void rtrs_live_add(struct rtrs_live *live, void (*replay)(struct rtrs_live *))
{
	mutex_lock(&live_lock);
	if (!live->replay) {
		live->replay = replay;
		list_add_tail(&live->entry, &live_list);
	}
	mutex_unlock(&live_lock);
}
EXPORT_SYMBOL_GPL(rtrs_live_add);

/**
 * rtrs_live_del() - end an object's replays, waiting for one that is under way
 * @live: part of the object
 */
void rtrs_live_del(struct rtrs_live *live)
{
	mutex_lock(&live_lock);
	if (live->replay)
		list_del(&live->entry);
	live->replay = NULL;
	mutex_unlock(&live_lock);
}
EXPORT_SYMBOL_GPL(rtrs_live_del);

/* patch: end */
/* patch: rtrs_fastreg */
/**
 * rtrs_reg_signal_arm() - ask for a completion of one registration
 * @signal: the MR's entry, which must outlive the draining of the queue pair
 * @wr: the work request, filled in and not yet posted
 * @path: the path that owns the MR
 * @buf: the buffer id
 * @done: emits the event, then calls rtrs_reg_signal_end()
 *
 * One completion per MR is all that the completion queue has room for. If the
 * post fails the entry stays busy, as part of the chain may have been posted.
 *
 * Return: false, with @wr untouched, if the MR's last one is still to come.
 */
bool rtrs_reg_signal_arm(struct rtrs_reg_signal *signal, struct ib_reg_wr *wr,
			 const struct rtrs_path *path, u32 buf,
			 void (*done)(struct ib_cq *cq, struct ib_wc *wc))
{
	if (test_and_set_bit_lock(0, &signal->busy))
		return false;

	signal->cqe.done = done;
	signal->stock_cqe = wr->wr.wr_cqe;
	signal->path = path;
	signal->buf = buf;
	signal->mr = wr->mr->res.id;
	signal->rkey = wr->key;
	signal->posted_ns = ktime_get_ns();
	wr->wr.wr_cqe = &signal->cqe;
	wr->wr.send_flags |= IB_SEND_SIGNALED;

	return true;
}
EXPORT_SYMBOL_GPL(rtrs_reg_signal_arm);

/* Free the entry, and let the driver's own handler deal with a failure. */
void rtrs_reg_signal_end(struct rtrs_reg_signal *signal, struct ib_cq *cq,
			 struct ib_wc *wc)
{
	struct ib_cqe *stock_cqe = signal->stock_cqe;

	clear_bit_unlock(0, &signal->busy);
	if (wc->status != IB_WC_SUCCESS)
		stock_cqe->done(cq, wc);
}
EXPORT_SYMBOL_GPL(rtrs_reg_signal_end);

/* patch: end */
u32 rtrs_trace_state_ms(const struct rtrs_path *s)
{
	u64 age = jiffies - READ_ONCE(s->trace.state_since);

	return min_t(u64, jiffies64_to_msecs(age), U32_MAX);
}
EXPORT_SYMBOL_GPL(rtrs_trace_state_ms);

/* Fill a field of the size of sockaddr_in6 with something that %pISpc prints. */
void rtrs_trace_copy_addr(void *field, const struct sockaddr_storage *addr)
{
	const struct sockaddr_ib *ib = (const struct sockaddr_ib *)addr;
	struct sockaddr_in6 copy = { .sin6_family = AF_INET };

	switch (addr->ss_family) {
	case AF_INET:
		memcpy(&copy, addr, sizeof(struct sockaddr_in));
		break;
	case AF_INET6:
		memcpy(&copy, addr, sizeof(copy));
		break;
	case AF_IB:
		/* A GID reads as an IPv6 address; the service id ends in the port. */
		copy.sin6_family = AF_INET6;
		copy.sin6_port = htons(be64_to_cpu(ib->sib_sid) & U16_MAX);
		memcpy(&copy.sin6_addr, &ib->sib_addr, sizeof(copy.sin6_addr));
		break;
	}
	memcpy(field, &copy, sizeof(copy));
}
EXPORT_SYMBOL_GPL(rtrs_trace_copy_addr);

/* Blanks and control characters would let a name pass for further fields. */
void rtrs_trace_copy_name(char *field, size_t size, const char *name)
{
	size_t i;

	for (i = 0; i < size - 1; i++) {
		unsigned char c = READ_ONCE(name[i]);

		if (!c)
			break;
		field[i] = c <= ' ' || c == 0x7f ? '_' : c;
	}
	memset(field + i, 0, size - i);
}
EXPORT_SYMBOL_GPL(rtrs_trace_copy_name);
/* patch: rtrs_replay */

static ssize_t emit_state_write(struct file *file, const char __user *buf,
				size_t count, loff_t *pos)
{
	struct rtrs_live *live;
	bool emit;
	int err;

	err = kstrtobool_from_user(buf, count, &emit);
	if (err)
		return err;
	if (!emit)
		return count;

	mutex_lock(&live_lock);
	list_for_each_entry(live, &live_list, entry)
		live->replay(live);
	mutex_unlock(&live_lock);

	return count;
}

static const struct file_operations emit_state_fops = {
	.owner	= THIS_MODULE,
	.write	= emit_state_write,
	.llseek	= noop_llseek,
};

static int __init rtrs_events_init(void)
{
	debugfs_dir = debugfs_create_dir("rtrs", NULL);
	debugfs_create_file("emit_state", 0200, debugfs_dir, NULL,
			    &emit_state_fops);

	return 0;
}

static void __exit rtrs_events_exit(void)
{
	debugfs_remove_recursive(debugfs_dir);
}

module_init(rtrs_events_init);
module_exit(rtrs_events_exit);
/* patch: end */

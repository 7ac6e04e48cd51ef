// SPDX-License-Identifier: GPL-2.0
/*
 * For test guests only: make soft-RoCE do what adapters do and it does not.
 *
 *   echo "DEVICE QP_NUM FAULT" >/sys/module/rdma_faults/parameters/inject
 *
 *   established   report the harmless event IB_EVENT_COMM_EST
 *   fatal         report IB_EVENT_QP_FATAL, and put the QP in the error state
 *   refuse        fail the next post to the send queue with -ENOMEM
 *   lose          accept the next post, and drop it
 *   bad-key       spoil the key of the next FastReg. Soft-RoCE reports only a
 *                 flush for it, which is changed to IB_WC_MW_BIND_ERR
 *   bad-rkey      spoil the remote key of the next RDMA Read
 *   bad-header    spoil the RPC-over-RDMA message type in the next Send
 *   withhold      hide the next successful FastReg completion
 *   short         cut the next Send to 8 bytes
 *   bad-cid       spoil the command id of the NVMe response in the next Send
 *   stray-inv     claim that the next Receive invalidated a key
 *   refuse-inv    fail the next post of a Local Invalidate with -ENOMEM
 *
 * These act on the device's next queue pair, and ignore QP_NUM:
 *
 *   no-qp         fail its creation
 *   no-rtr        fail its change to the state Ready To Receive
 *   small-sq      report a send queue of three entries, if it asks for over 1000
 *
 * Loaded with patient=Y, it also keeps soft-RoCE from one thing that adapters do not do. That
 * lets a timer run on after the last ACK, and so may retransmit a request that it has only just
 * sent. It then repeats the FastRegs behind that, which fail and kill the queue pair. While the
 * parameter is set, the kernel's new queue pairs wait 69 s for an ACK, in place of 0.5 or 2 s.
 *
 * It cannot be unloaded, because a device may be running its functions.
 */

#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <linux/nvme.h>
#include <rdma/ib_verbs.h>

enum fault {
	NONE, REFUSE, LOSE, BAD_KEY, BAD_RKEY, BAD_HEADER, WITHHOLD,
	SHORT, BAD_CID, STRAY_INV, REFUSE_INV,
	ESTABLISHED, FATAL,
	NO_QP, NO_RTR, SMALL_SQ,
};

static const char * const fault_names[] = {
	"none", "refuse", "lose", "bad-key", "bad-rkey", "bad-header", "withhold",
	"short", "bad-cid", "stray-inv", "refuse-inv",
	"established", "fatal",
	"no-qp", "no-rtr", "small-sq",
};

/* 4.096 us times two to this power */
#define PATIENT_TIMEOUT	24

static bool patient;
module_param(patient, bool, 0600);

static struct ib_qp *target;
static struct ib_device *target_device;
static struct ib_cqe *spoiled;
static atomic_t armed;
static int (*real_post_send)(struct ib_qp *qp, const struct ib_send_wr *wr,
			     const struct ib_send_wr **bad_wr);
static int (*real_poll_cq)(struct ib_cq *cq, int entries, struct ib_wc *wc);
static int (*real_create_qp)(struct ib_qp *qp, struct ib_qp_init_attr *attr,
			     struct ib_udata *udata);
static int (*real_modify_qp)(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			     struct ib_udata *udata);

static bool strikes(const struct ib_qp *qp, enum fault fault)
{
	return qp == READ_ONCE(target) && atomic_cmpxchg(&armed, fault, NONE) == fault;
}

static int faulty_post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr)
{
	if (strikes(qp, REFUSE) || (wr->opcode == IB_WR_LOCAL_INV && strikes(qp, REFUSE_INV))) {
		*bad_wr = wr;
		return -ENOMEM;
	}
	if (strikes(qp, LOSE))
		return 0;
	if (wr->opcode == IB_WR_REG_MR && strikes(qp, BAD_KEY)) {
		((struct ib_reg_wr *)reg_wr(wr))->key ^= 0x100;
		WRITE_ONCE(spoiled, wr->wr_cqe);
	}
	if (wr->opcode == IB_WR_RDMA_READ && strikes(qp, BAD_RKEY))
		((struct ib_rdma_wr *)rdma_wr(wr))->rkey ^= 0x80000000;
	/* Soft-RoCE's DMA addresses are kernel pointers. */
	if (wr->opcode == IB_WR_SEND && strikes(qp, BAD_HEADER))
		((__be32 *)(uintptr_t)wr->sg_list[0].addr)[3] = cpu_to_be32(99);
	if (wr->opcode == IB_WR_SEND && strikes(qp, BAD_CID))
		((struct nvme_completion *)(uintptr_t)wr->sg_list[0].addr)->command_id = 0xfff;
	if (wr->opcode == IB_WR_SEND && strikes(qp, SHORT))
		wr->sg_list[0].length = 8;
	return real_post_send(qp, wr, bad_wr);
}

static int faulty_poll_cq(struct ib_cq *cq, int entries, struct ib_wc *wc)
{
	int count = real_poll_cq(cq, entries, wc);
	int i;

	for (i = 0; i < count; i++) {
		if (wc[i].status != IB_WC_SUCCESS && wc[i].wr_cqe == READ_ONCE(spoiled)) {
			wc[i].status = IB_WC_MW_BIND_ERR;
			wc[i].vendor_err = 0x78;
			WRITE_ONCE(spoiled, NULL);
		}
		if (wc[i].status == IB_WC_SUCCESS && wc[i].opcode == IB_WC_RECV &&
		    strikes(wc[i].qp, STRAY_INV)) {
			wc[i].wc_flags |= IB_WC_WITH_INVALIDATE;
			wc[i].ex.invalidate_rkey = 0xbad;
		}
		if (wc[i].status == IB_WC_SUCCESS && wc[i].opcode == IB_WC_REG_MR &&
		    strikes(wc[i].qp, WITHHOLD)) {
			memmove(wc + i, wc + i + 1, (count - i - 1) * sizeof(*wc));
			return count - 1 + real_poll_cq(cq, 1, wc + count - 1);
		}
	}
	return count;
}

static void arm(struct ib_qp *qp, enum fault fault)
{
	struct ib_device_ops *ops = &qp->device->ops;

	if (ops->post_send != faulty_post_send) {
		WRITE_ONCE(real_post_send, ops->post_send);
		WRITE_ONCE(real_poll_cq, ops->poll_cq);
		/* Another CPU may call the new functions at once. */
		smp_wmb();
		WRITE_ONCE(ops->post_send, faulty_post_send);
		WRITE_ONCE(ops->poll_cq, faulty_poll_cq);
	}
	WRITE_ONCE(target, qp);
	atomic_set(&armed, fault);
}

static bool strikes_device(const struct ib_qp *qp, enum fault fault)
{
	return qp->device == READ_ONCE(target_device) &&
	       atomic_cmpxchg(&armed, fault, NONE) == fault;
}

static int faulty_create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	int error = strikes_device(qp, NO_QP) ? -ENOMEM : real_create_qp(qp, attr, udata);

	if (!error && attr->cap.max_send_wr > 1000 && strikes_device(qp, SMALL_SQ))
		attr->cap.max_send_wr = 3;
	return error;
}

static int faulty_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			    struct ib_udata *udata)
{
	if (mask & IB_QP_STATE && attr->qp_state == IB_QPS_RTR && strikes_device(qp, NO_RTR))
		return -EIO;
	if (mask & IB_QP_TIMEOUT && !udata && READ_ONCE(patient))
		attr->timeout = PATIENT_TIMEOUT;
	return real_modify_qp(qp, attr, mask, udata);
}

static int wrap_device(struct ib_device *device)
{
	struct ib_device_ops *ops = &device->ops;

	if (ops->create_qp != faulty_create_qp) {
		WRITE_ONCE(real_create_qp, ops->create_qp);
		WRITE_ONCE(real_modify_qp, ops->modify_qp);
		/* Another CPU may call the new functions at once. */
		smp_wmb();
		WRITE_ONCE(ops->create_qp, faulty_create_qp);
		WRITE_ONCE(ops->modify_qp, faulty_modify_qp);
	}
	return 0;
}

static void arm_device(struct ib_device *device, enum fault fault)
{
	wrap_device(device);
	WRITE_ONCE(target_device, device);
	atomic_set(&armed, fault);
}

static int report(struct ib_qp *qp, enum fault fault)
{
	struct ib_qp_attr error = { .qp_state = IB_QPS_ERR };
	struct ib_event event = {
		.device = qp->device,
		.element.qp = qp,
		.event = fault == FATAL ? IB_EVENT_QP_FATAL : IB_EVENT_COMM_EST,
	};
	unsigned long flags;

	if (!qp->event_handler)
		return -EOPNOTSUPP;
	/* Adapters report from their interrupt handler. */
	local_irq_save(flags);
	qp->event_handler(&event, qp->qp_context);
	local_irq_restore(flags);
	return fault == FATAL ? ib_modify_qp(qp, &error, IB_QP_STATE) : 0;
}

/* The newest kernels have no lookup by name. */
static struct ib_device *device_named(const char *name)
{
	struct ib_device *device = NULL;
	struct net_device *interface;

	rtnl_lock();
	for_each_netdev(&init_net, interface) {
		device = ib_device_get_by_netdev(interface, RDMA_DRIVER_RXE);
		if (!device)
			continue;
		if (!strcmp(dev_name(&device->dev), name))
			break;
		ib_device_put(device);
		device = NULL;
	}
	rtnl_unlock();
	return device;
}

static int inject(const char *text, const struct kernel_param *param)
{
	struct rdma_restrack_entry *entry;
	struct ib_device *device;
	char name[16], what[16];
	int fault, error = 0;
	u32 qp_num;

	if (sscanf(text, "%15s %u %15s", name, &qp_num, what) != 3)
		return -EINVAL;
	fault = match_string(fault_names, ARRAY_SIZE(fault_names), what);
	if (fault < 0)
		return fault;
	device = device_named(name);
	if (!device)
		return -ENODEV;
	if (fault >= NO_QP) {
		arm_device(device, fault);
		ib_device_put(device);
		return 0;
	}

	/* The reference holds off the QP's destruction. */
	entry = rdma_restrack_get_byid(device, RDMA_RESTRACK_QP, qp_num);
	if (IS_ERR(entry)) {
		error = PTR_ERR(entry);
	} else {
		if (fault >= ESTABLISHED)
			error = report(container_of(entry, struct ib_qp, res), fault);
		else
			arm(container_of(entry, struct ib_qp, res), fault);
		rdma_restrack_put(entry);
	}
	ib_device_put(device);
	return error;
}

static const struct kernel_param_ops inject_ops = { .set = inject };
module_param_cb(inject, &inject_ops, NULL, 0200);

static struct ib_client every_device = { .name = "rdma_faults", .add = wrap_device };

static int __init rdma_faults_init(void)
{
	return patient ? ib_register_client(&every_device) : 0;
}
module_init(rdma_faults_init);

MODULE_DESCRIPTION("Adapter faults for rdmatrace's tests");
MODULE_LICENSE("GPL");

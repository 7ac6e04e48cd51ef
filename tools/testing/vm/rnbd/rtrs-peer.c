// SPDX-License-Identifier: GPL-2.0
/*
 * A scripted RTRS client, for what the kernel's own never does on this machine:
 * stall in the handshake, fall silent, or send a request that the server drops.
 *
 * usage: rtrs-peer SERVER_ADDRESS STEP...
 *
 *   NAME=NUMBER  set one of the values below for the steps that follow
 *   connect      make a connection; print "accepted" or "rejected ERRNO"
 *   info:NAME    do the handshake under this session name
 *   request      post a request on the last connection that was accepted
 *   receive      make room for "count" responses, and wait for them
 *   await:FILE   wait until FILE exists
 */
#include <arpa/inet.h>
#include <endian.h>
#include <err.h>
#include <rdma/rdma_cma.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RTRS_PORT	1234
#define QUEUE_SIZE	64
#define PAYLOAD_BITS	28
#define RNBD_CLOSE	5

enum { MAGIC, VERSION, SESS, PATH, CID, CONNECTIONS, FIRST, TYPE, USR_LEN, SG_COUNT, BUF,
	OFFSET, COUNT, VALUES };

static struct {
	const char *name;
	uint32_t value;
} values[VALUES] = {
	[MAGIC] = { "magic", 0x1bbd },
	[VERSION] = { "version", 0x200 },
	[SESS] = { "sess" },
	[PATH] = { "path" },
	[CID] = { "cid" },
	[CONNECTIONS] = { "connections", 1 },
	[FIRST] = { "first", 1 },
	[TYPE] = { "type", 2 },		/* a write; 3 is a read */
	[USR_LEN] = { "usr_len", 8 },
	[SG_COUNT] = { "sg_count" },
	[BUF] = { "buf" },
	[OFFSET] = { "offset", 8 },	/* of the RTRS header in the buffer */
	[COUNT] = { "count", 1 },
};

#define VALUE(name) (values[name].value)

static struct {
	uint16_t out[256];
	struct {
		uint16_t type, count;
		uint32_t reserved;
		struct {
			uint64_t address;
			uint32_t key, length;
		} regions[QUEUE_SIZE];
	} info;
} memory;

static struct sockaddr_in server = { .sin_family = AF_INET };
static struct rdma_cm_id *control, *last;
static struct ibv_mr *mr;
static unsigned int queue_depth;

static void connect_once(void)
{
	struct ibv_qp_init_attr queues = {
		.cap = { QUEUE_SIZE, QUEUE_SIZE, 1, 1 },
		.qp_type = IBV_QPT_RC,
	};
	struct {
		uint16_t zero, magic, version, cid, connections, attempt;
		uint32_t path[4], sess[4];
		uint8_t first, reserved[11];
	} request = {
		.magic = htole16(VALUE(MAGIC)),
		.version = htole16(VALUE(VERSION)),
		.cid = htole16(VALUE(CID)),
		.connections = htole16(VALUE(CONNECTIONS)),
		.attempt = htole16(1),
		.path = { htobe32(VALUE(PATH)) },
		.sess = { htobe32(VALUE(SESS)) },
		.first = VALUE(FIRST),
	};
	struct rdma_conn_param param = {
		.private_data = &request,
		.private_data_len = sizeof(request),
		.retry_count = 7,
		.rnr_retry_count = 7,
	};
	struct rdma_cm_id *id;
	const uint16_t *answer;
	int failed;

	if (rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP) ||
	    rdma_resolve_addr(id, NULL, (struct sockaddr *)&server, 30000) ||
	    rdma_resolve_route(id, 30000) || rdma_create_qp(id, NULL, &queues))
		err(1, "cannot reach the server");
	failed = rdma_connect(id, &param);
	answer = id->event ? id->event->param.conn.private_data : NULL;
	if (!answer)
		err(1, "the server did not answer");
	if (failed) {
		printf("rejected %d\n", (int16_t)le16toh(answer[2]));
		return;
	}
	puts("accepted");
	queue_depth = le16toh(answer[3]);
	last = id;
	if (!VALUE(CID))
		control = id;
}

static void complete(struct ibv_cq *cq, unsigned int polls)
{
	struct ibv_wc wc = {};

	while (!ibv_poll_cq(cq, 1, &wc) && --polls)
		usleep(2000);
	if (wc.status)
		errx(1, "completion: %s", ibv_wc_status_str(wc.status));
}

static void post_receive(struct rdma_cm_id *id)
{
	struct ibv_sge sge = { (uintptr_t)&memory.info, sizeof(memory.info), mr->lkey };
	struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = 1 };

	if (ibv_post_recv(id->qp, &wr, &bad))
		errx(1, "cannot post a receive");
}

static void post_send(struct rdma_cm_id *id, struct ibv_send_wr wr, uint32_t length)
{
	struct ibv_sge sge = { (uintptr_t)memory.out, length, mr->lkey };
	struct ibv_send_wr *bad;

	wr.sg_list = &sge;
	wr.num_sge = 1;
	wr.send_flags = IBV_SEND_SIGNALED;
	if (ibv_post_send(id->qp, &wr, &bad))
		errx(1, "cannot post a send");
	/* A server that closes at a bad request may never acknowledge it. */
	complete(id->send_cq, 1500);
}

static void handshake(const char *name)
{
	mr = ibv_reg_mr(control->pd, &memory, sizeof(memory), IBV_ACCESS_LOCAL_WRITE);
	if (!mr)
		err(1, "cannot register memory");
	memset(memory.out, 0, sizeof(memory.out));
	snprintf((char *)&memory.out[1], 255, "%s", name);
	post_receive(control);
	post_send(control, (struct ibv_send_wr) { .opcode = IBV_WR_SEND }, 272);
	complete(control->recv_cq, UINT_MAX);
}

/* An RNBD message that closes no device, then the RTRS header. One MR covers all buffers. */
static void request(void)
{
	const uint16_t message[] = { RNBD_CLOSE, 0, 0, 0, VALUE(TYPE), VALUE(USR_LEN), 0,
				     VALUE(SG_COUNT) };
	uint32_t buf_size = le32toh(memory.info.regions[0].length) / queue_depth;
	int offset_bits = PAYLOAD_BITS - (32 - __builtin_clz(queue_depth - 1));
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
		.imm_data = htobe32(VALUE(BUF) << offset_bits | VALUE(OFFSET)),
		.wr.rdma.remote_addr = le64toh(memory.info.regions[0].address) +
				       (uint64_t)VALUE(BUF) * buf_size,
		.wr.rdma.rkey = le32toh(memory.info.regions[0].key),
	};

	for (size_t i = 0; i < sizeof(message) / sizeof(*message); i++)
		memory.out[i] = htole16(message[i]);
	for (uint32_t i = 0; i < VALUE(COUNT); i++)
		post_send(last, wr, sizeof(message));
}

static void receive(void)
{
	for (uint32_t i = 0; i < VALUE(COUNT); i++)
		post_receive(last);
	for (uint32_t i = 0; i < VALUE(COUNT); i++)
		complete(last->recv_cq, UINT_MAX);
}

static void set_value(const char *step)
{
	for (int i = 0; i < VALUES; i++) {
		size_t length = strlen(values[i].name);

		if (!strncmp(step, values[i].name, length) && step[length] == '=') {
			values[i].value = strtoul(step + length + 1, NULL, 0);
			return;
		}
	}
	errx(2, "unknown step '%s'", step);
}

int main(int argc, char **argv)
{
	if (argc < 3 || inet_pton(AF_INET, argv[1], &server.sin_addr) != 1)
		errx(2, "usage: rtrs-peer SERVER_ADDRESS STEP...");
	server.sin_port = htons(RTRS_PORT);
	setlinebuf(stdout);
	for (argv += 2; *argv; argv++) {
		if (!strcmp(*argv, "connect")) {
			connect_once();
		} else if (!strncmp(*argv, "info:", 5)) {
			handshake(*argv + 5);
		} else if (!strcmp(*argv, "request")) {
			request();
		} else if (!strcmp(*argv, "receive")) {
			receive();
		} else if (!strncmp(*argv, "await:", 6)) {
			while (access(*argv + 6, F_OK))
				usleep(50000);
		} else {
			set_value(*argv);
		}
	}
	return 0;
}

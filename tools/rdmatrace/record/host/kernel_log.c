// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syslog.h>
#include <unistd.h>

#include "input/log/anchors.h"
#include "protocol/log/log.h"
#include "record/host/kernel_log.h"

/* A shorter buffer makes a long record an error. */
#define RECORD_BYTES	8192
#define CQE_ROWS	4

/* Beside the known formats, all that these drivers say is worth keeping for a ticket. */
static const char *const words[] = {
	"rdma", "RDMA", "infiniband", "mlx4_", "mlx5_", "bnxt_re", "efa ", "rxe", "siw:", "rtrs_",
	"rnbd_", "nvmet", "cqe_dump", "ib_core", "ib_cm",
};

bool kernel_log_open(struct kernel_log *log)
{
	/* They are made on first use, which must not fall to a second thread. */
	log_anchors();
	*log = (struct kernel_log){ open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC) };
	if (log->fd >= 0)
		lseek(log->fd, 0, SEEK_DATA);
	return log->fd >= 0;
}

void kernel_log_close(struct kernel_log *log)
{
	if (log->fd >= 0)
		close(log->fd);
	log->fd = -1;
}

void kernel_log_skip(struct kernel_log *log)
{
	lseek(log->fd, 0, SEEK_END);
}

static bool may_be_known(struct kernel_log *log, const char *text)
{
	unsigned int index;

	if (log->rows_due && (strstr(text, "cqe_dump") || !text[strspn(text, "0123456789abcdef: ")])) {
		log->rows_due--;
		return true;
	}
	if (strstr(text, "dump_cqe"))
		log->rows_due = CQE_ROWS;
	return anchors_find(log_anchors(), (struct text){ text, text + strlen(text) }, &index);
}

static bool names_a_driver(const char *text)
{
	/* An oops lists every module, over several lines. */
	if (*text == ' ' || !strncmp(text, "Modules linked in", strlen("Modules linked in")))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strstr(text, words[i]))
			return true;
	return false;
}

/* "3,812,5150210044,-;TEXT\n", with the priority, a sequence number and microseconds. */
bool kernel_log_next(struct kernel_log *log, struct status_log_line *line, unsigned int *budget)
{
	char record[RECORD_BYTES + 1], *text, *at;

	while (log->fd >= 0 && *budget) {
		ssize_t length = read(log->fd, record, RECORD_BYTES);

		--*budget;
		log->overrun |= length < 0 && errno == EPIPE;
		if (length < 0 && errno == EPIPE)
			continue;
		if (length <= 0)
			break;
		record[length] = '\0';
		*strchrnul(record, '\n') = '\0';
		text = strchr(record, ';');
		if (!text)
			continue;
		text++;
		line->notable = may_be_known(log, text);
		if (!line->notable && !names_a_driver(text))
			continue;
		line->level = LOG_PRI(strtoul(record, &at, 10));
		line->notable |= line->level <= LOG_WARNING;
		strtoull(at + 1, &at, 10);
		line->time_ns = strtoll(at + 1, NULL, 10) * NSEC_PER_USEC;
		status_copy(line->text, text);
		return true;
	}
	return false;
}

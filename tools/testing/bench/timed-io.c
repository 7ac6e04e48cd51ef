// SPDX-License-Identifier: GPL-2.0
/*
 * Time 4 KiB direct I/Os one by one, and print the median in nanoseconds.
 *
 * With "middle", it prints the mean of the middle half. Where every other I/O does more work,
 * as when every other Send is signalled, the median jumps between the two kinds.
 *
 * Under QEMU's "-icount shift=0" a nanosecond is an instruction. Idle time
 * counts too, so the run fails if the CPU was idle for more than a tick.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define IO_SIZE	4096
#define BLOCKS	256

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long idle_ticks(void)
{
	FILE *stat = fopen("/proc/stat", "r");
	long long idle, iowait;

	if (!stat || fscanf(stat, "cpu %*d %*d %*d %lld %lld", &idle, &iowait) != 2)
		errx(1, "cannot read /proc/stat");
	fclose(stat);
	return idle + iowait;
}

static long long time_one(int fd, bool writing, int number)
{
	static _Alignas(IO_SIZE) char block[IO_SIZE];
	off_t offset = (off_t)(number % BLOCKS) * IO_SIZE;
	long long start = now_ns();
	ssize_t done;

	done = writing ? pwrite(fd, block, IO_SIZE, offset) : pread(fd, block, IO_SIZE, offset);
	if (done != IO_SIZE)
		err(1, "I/O at offset %lld returned %zd", (long long)offset, done);
	return now_ns() - start;
}

static int by_time(const void *a, const void *b)
{
	long long first = *(const long long *)a, second = *(const long long *)b;

	return (first > second) - (first < second);
}

static long long mean_of_middle(const long long *sorted, int count)
{
	long long sum = 0;
	int i;

	for (i = count / 4; i < count - count / 4; i++)
		sum += sorted[i];
	return sum / (count - count / 4 * 2);
}

int main(int argc, char **argv)
{
	int count = argc >= 4 ? atoi(argv[3]) : 1000;
	long long *times, idle;
	bool writing;
	int fd, i;

	if (argc < 3 || argc > 5 || count < 1 || (argc == 5 && strcmp(argv[4], "middle")) ||
	    (strcmp(argv[1], "read") && strcmp(argv[1], "write")))
		errx(2, "usage: timed-io read|write FILE [COUNT [middle]]; FILE must hold 1 MiB");
	writing = !strcmp(argv[1], "write");
	fd = open(argv[2], (writing ? O_WRONLY : O_RDONLY) | O_DIRECT);
	if (fd < 0)
		err(1, "%s", argv[2]);
	times = calloc(count, sizeof(*times));
	if (!times)
		err(1, "calloc");

	for (i = 0; i < count / 5; i++)
		time_one(fd, writing, i);
	idle = idle_ticks();
	for (i = 0; i < count; i++)
		times[i] = time_one(fd, writing, i);
	idle = idle_ticks() - idle;
	if (idle > 1)
		errx(1, "idle for %lld ticks, so the times are not instruction counts", idle);

	qsort(times, count, sizeof(*times), by_time);
	printf("%lld\n", argc == 5 ? mean_of_middle(times, count) : times[count / 2]);
	free(times);
	return 0;
}

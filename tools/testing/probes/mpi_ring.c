// SPDX-License-Identifier: GPL-2.0
/*
 * mpi_ring FAULT [BYTES]: each rank works for 20 ms, and passes a message to the next.
 * Rank 2 is "late" by 200 ms at every step; or half way it is "hung" or "killed"; or
 * there ranks 0 and 1 "deadlock"; or all is "healthy". Each rank prints its pid, and how
 * long it spent in MPI by its own clock, once connected. A rank that gets stuck creates the file "stuck".
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STEPS	12
#define TAG	7

static void get_stuck(void)
{
	fclose(fopen("stuck", "w"));
}

int main(int argc, char **argv)
{
	int bytes = argc > 2 ? atoi(argv[2]) : 4096, rank, size;
	char *out = calloc(1, bytes), *in = calloc(1, bytes);
	const char *fault = argv[1];
	double waited = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	printf("pid%d=%d\n", rank, getpid());
	fflush(stdout);
	for (int step = 0; step < STEPS; step++) {
		double since;

		usleep(rank == 2 && !strcmp(fault, "late") ? 220000 : 20000);
		if (step == STEPS / 2 && rank == 2 && !strcmp(fault, "killed"))
			raise(SIGKILL);
		if (step == STEPS / 2 && rank == 2 && !strcmp(fault, "hung")) {
			get_stuck();
			for (;;)
				pause();
		}
		if (step == STEPS / 2 && rank < 2 && !strcmp(fault, "deadlock")) {
			get_stuck();
			MPI_Recv(in, bytes, MPI_CHAR, 1 - rank, TAG + 1, MPI_COMM_WORLD,
				 MPI_STATUS_IGNORE);
		}
		since = MPI_Wtime();
		MPI_Sendrecv(out, bytes, MPI_CHAR, (rank + 1) % size, TAG, in, bytes, MPI_CHAR,
			     (rank + size - 1) % size, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		waited += step ? MPI_Wtime() - since : 0;
	}
	printf("waited%d=%.0f\n", rank, waited * 1e9);
	MPI_Finalize();
	return 0;
}

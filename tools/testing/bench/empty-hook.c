// SPDX-License-Identifier: GPL-2.0
/*
 * Holds a BPF program that does nothing on a tracepoint. The run time that the kernel
 * reports for it is what the timing itself takes.
 *
 * usage: empty-hook TRACEPOINT
 */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include <bpf/bpf.h>

int main(int argc, char **argv)
{
	static const struct bpf_insn return_zero[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	int program;

	if (argc != 2)
		errx(2, "usage: empty-hook TRACEPOINT");
	program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "empty", "GPL", return_zero, 2, NULL);
	if (program < 0 || bpf_raw_tracepoint_open(argv[1], program) < 0)
		err(1, "cannot attach to %s", argv[1]);
	puts("attached");
	fflush(stdout);
	pause();
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/* A probe's fields, on made-up BTF. It places no probe. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "lib/files.h"
#include "record/tracefs/btf.h"

#ifdef HAVE_LIBBPF
#include <bpf/btf.h>

/*
 * The kernel has:	struct qp { int number; char name[8]; int flag : 1; };
 * and the module:	struct xprt { void *context; char *names[2]; };
 *			struct outer { long pad; union { struct qp *qp; }; struct xprt xprt; };
 *			void close(struct xprt *xprt, int error);
 */
static void save(struct btf *btf, const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);
	FILE *file = fopen(path, "w");
	u32 size;
	const void *bytes = btf__raw_data(btf, &size);

	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	fclose(file);
	free(path);
}

static int write_types(void **state)
{
	char *folder = xstrdup("/tmp/btf_test.XXXXXX");
	struct btf *kernel = btf__new_empty(), *module;
	int integer = btf__add_int(kernel, "int", 4, BTF_INT_SIGNED);
	int character = btf__add_int(kernel, "char", 1, 0), word = btf__add_int(kernel, "long", 8, 0);
	int name = btf__add_array(kernel, integer, character, 8);
	int qp = btf__add_struct(kernel, "qp", 16), anything, names, xprt, anonymous, prototype;

	btf__add_field(kernel, "number", integer, 0, 0);
	btf__add_field(kernel, "name", name, 32, 0);
	btf__add_field(kernel, "flag", integer, 96, 1);

	module = btf__new_empty_split(kernel);
	anything = btf__add_ptr(module, 0);
	names = btf__add_array(module, integer, btf__add_ptr(module, character), 2);
	qp = btf__add_ptr(module, btf__add_const(module, qp));
	xprt = btf__add_struct(module, "xprt", 24);
	btf__add_field(module, "context", anything, 0, 0);
	btf__add_field(module, "names", names, 64, 0);
	anonymous = btf__add_union(module, NULL, 8);
	btf__add_field(module, "qp", qp, 0, 0);
	btf__add_struct(module, "outer", 40);
	btf__add_field(module, "pad", word, 0, 0);
	btf__add_field(module, NULL, anonymous, 64, 0);
	btf__add_field(module, "xprt", xprt, 128, 0);
	xprt = btf__add_ptr(module, xprt);
	prototype = btf__add_func_proto(module, 0);
	btf__add_func_param(module, "xprt", xprt);
	btf__add_func_param(module, "error", integer);
	btf__add_func(module, "close", BTF_FUNC_STATIC, prototype);

	*state = mkdtemp(folder);
	save(kernel, folder, "vmlinux");
	save(module, folder, "driver");
	create_text("no types", "%s/damaged", folder);
	btf__free(module);
	btf__free(kernel);
	return 0;
}

static int remove_types(void **state)
{
	remove_tree(*state);
	free(*state);
	return 0;
}

static void expect(void **state, struct probe_site site, const char *path, enum probe_value value,
		   const char *wanted)
{
	struct probe_field fields[PROBE_FIELDS_MAX] = { { "x", path, value } };
	struct kernel_types *types = kernel_types_new(*state);
	char *why = NULL, *text = probe_arguments(types, &site, fields, &why);

	assert_string_equal(text ?: why, wanted);
	free(text);
	free(why);
	kernel_types_free(types);
}

#define CLOSE	((struct probe_site){ "driver", "close" })

static void paths_become_offsets(void **state)
{
	expect(state, CLOSE, "$2", PROBE_NUMBER, "x=$arg2:s32");
	expect(state, CLOSE, "$1.context", PROBE_POINTER, "x=+0($arg1):x64");
	expect(state, CLOSE, "$1.names[1]", PROBE_STRING, "x=+0(+16($arg1)):string");
	expect(state, CLOSE, "$1.outer<xprt.qp.number", PROBE_NUMBER, "x=+0(-8($arg1)):s32");
	expect(state, CLOSE, "$1.context.(qp).name", PROBE_STRING, "x=+4(+0($arg1)):string");
	expect(state, CLOSE, "$1.>qp.number", PROBE_NUMBER, "x=+24($arg1):s32");
}

static void another_layout_gives_no_probe(void **state)
{
	static const char *const paths[] = {
		"$3", "$1", "$2.number", "$1.missing", "$1.names[2]", "$1.names", "$1.context.number",
		"$1.outer<pad.pad", "$1.absent<xprt.pad", "$1.outer<xprt.qp.flag",
		"$1.outer<xprt.qp.name", "$1.outer<xprt.qp.(qp).number",
	};
	const char *why = "close's x is not where it is expected";

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		expect(state, CLOSE, paths[i], PROBE_NUMBER, why);
	expect(state, CLOSE, "$2", PROBE_STRING, why);
	expect(state, CLOSE, "$2", PROBE_POINTER, why);
}

static void what_is_missing_is_named(void **state)
{
	expect(state, (struct probe_site){ "driver", "open" }, "$1", PROBE_POINTER,
	       "driver has no function open");
	expect(state, (struct probe_site){ "driver", "close", "stripped" }, "$1", PROBE_POINTER,
	       "stripped has no BTF");
	expect(state, (struct probe_site){ "damaged", "close" }, "$1", PROBE_POINTER,
	       "damaged has no BTF that can be read");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_become_offsets),
		cmocka_unit_test(another_layout_gives_no_probe),
		cmocka_unit_test(what_is_missing_is_named),
	};

	return cmocka_run_group_tests(tests, write_types, remove_types);
}

#else

static void the_build_says_what_it_lacks(void **state)
{
	assert_non_null(strstr(kernel_types_lack(NULL, "rpcrdma"), "without libbpf"));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(the_build_says_what_it_lacks) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif

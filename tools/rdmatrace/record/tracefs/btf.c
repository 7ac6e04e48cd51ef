// SPDX-License-Identifier: GPL-2.0
/*
 * Follows a path through BTF, starting from the function's own prototype, so that the
 * types are those that it was compiled with. A cursor is a type, and where its value is:
 *
 *	$1		struct ib_event *	$arg1
 *	device		struct ib_device *	at 0 from $arg1
 *	name		char[64]		at 1200 from +0($arg1)
 *
 * which gives "+1200(+0($arg1)):string". Nothing is assumed: a member that is missing, a
 * bit field, or a value of another kind fails the whole probe.
 */
#include <stdio.h>
#include <stdlib.h>

#include "lib/files.h"
#include "lib/hash.h"
#include "model/recording.h"
#include "record/tracefs/btf.h"

#ifdef HAVE_LIBBPF
#include <bpf/btf.h>

#define FETCH_BYTES	64	/* the kernel's MAX_ARGSTR_LEN, and a NUL */

struct module_types {
	struct module_types *next;
	char *name;
	struct btf *btf;
	char *lack;
};

struct kernel_types {
	const char *folder;
	struct module_types *modules;	/* vmlinux last, as the others rest on it */
};

struct cursor {
	struct btf *sources[2];		/* the function's module, and the driver */
	const struct btf *btf;
	const struct btf_type *type;	/* with no typedef or qualifier */
	char base[2 * FETCH_BYTES];
	bool in_memory;			/* at @offset from @base; else it is @base */
	long offset;
};

struct kernel_types *kernel_types_new(const char *folder)
{
	struct kernel_types *types = xzalloc(sizeof(*types));

	types->folder = folder;
	return types;
}

void kernel_types_free(struct kernel_types *types)
{
	struct module_types *module, *next;

	LL_FOREACH_SAFE(types->modules, module, next) {
		btf__free(module->btf);
		free(module->name);
		free(module->lack);
		free(module);
	}
	free(types);
}

static struct module_types *read_module(struct kernel_types *types, const char *name,
					struct btf *base)
{
	struct module_types *module;
	char *path;

	LL_FOREACH(types->modules, module)
		if (!strcmp(module->name, name))
			return module;
	module = xzalloc(sizeof(*module));
	module->name = xstrdup(name);
	path = xasprintf("%s/%s", types->folder, name);
	module->btf = btf__parse_raw_split(path, base);
	if (!module->btf)
		module->lack = xasprintf("%s has no BTF%s", base ? name : "the kernel",
					 path_exists("%s", path) ? " that can be read" : "");
	free(path);
	LL_PREPEND(types->modules, module);
	return module;
}

static struct module_types *module_types(struct kernel_types *types, const char *name)
{
	struct module_types *kernel = read_module(types, "vmlinux", NULL);

	return kernel->btf ? read_module(types, name, kernel->btf) : kernel;
}

const char *kernel_types_lack(struct kernel_types *types, const char *module)
{
	return module_types(types, module)->lack;
}

static const char *name_of(const struct btf *btf, const struct btf_type *type)
{
	return btf__name_by_offset(btf, type->name_off) ?: "";
}

static u32 first_own_id(const struct btf *btf)
{
	return btf__base_btf(btf) ? btf__type_cnt(btf__base_btf(btf)) : 1;
}

/* Among the module's own types. NULL unless there is just one. */
static const struct btf_type *find_own(const struct btf *btf, const char *name, u32 kind)
{
	const struct btf_type *found = NULL;

	for (u32 id = first_own_id(btf), end = btf__type_cnt(btf); id < end; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_kind(type) != kind || strcmp(name_of(btf, type), name) != 0)
			continue;
		if (found)
			return NULL;
		found = type;
	}
	return found;
}

/* Void if there is no such type. */
static const struct btf_type *bare_type(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	while (type && (btf_is_mod(type) || btf_is_typedef(type)))
		type = btf__type_by_id(btf, type->type);
	return type ?: btf__type_by_id(btf, 0);
}

bool kernel_has_function(struct kernel_types *types, const char *module, const char *function)
{
	const struct btf *btf = module_types(types, module)->btf;

	return btf && find_own(btf, function, BTF_KIND_FUNC);
}

static bool points_to(const struct btf *btf, const struct btf_param *parameter, const char *name)
{
	const struct btf_type *type = bare_type(btf, parameter->type);

	return btf_is_ptr(type) && !strcmp(name_of(btf, bare_type(btf, type->type)), name);
}

char *kernel_completion_handlers(struct kernel_types *types, const char *module)
{
	const struct btf *btf = module_types(types, module)->btf;
	char *names = NULL;

	for (u32 id = btf ? first_own_id(btf) : 0; btf && id < btf__type_cnt(btf); id++) {
		const struct btf_type *function = btf__type_by_id(btf, id), *prototype;

		if (!btf_is_func(function))
			continue;
		prototype = bare_type(btf, function->type);
		if (btf_is_func_proto(prototype) && !prototype->type && btf_vlen(prototype) == 2 &&
		    points_to(btf, btf_params(prototype), "ib_cq") &&
		    points_to(btf, btf_params(prototype) + 1, "ib_wc"))
			list_append(&names, "", "%s ", name_of(btf, function));
	}
	return names;
}

/* A module has only the types that differ from the kernel's. */
static bool become_struct(struct cursor *at, const char *name)
{
	const struct btf *places[] = { at->sources[0], at->sources[1], btf__base_btf(at->sources[0]) };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const struct btf_type *type = places[i] ? find_own(places[i], name, BTF_KIND_STRUCT) :
							  NULL;

		if (type) {
			at->btf = places[i];
			at->type = type;
			return true;
		}
	}
	return false;
}

/* Does nothing unless it is at a pointer. False if the text has grown too long. */
static bool dereference(struct cursor *at)
{
	char outer[sizeof(at->base)];

	if (!btf_is_ptr(at->type))
		return true;
	if (at->in_memory) {
		if (snprintf(outer, sizeof(outer), "%+ld(%s)", at->offset, at->base) >= FETCH_BYTES)
			return false;
		memcpy(at->base, outer, sizeof(outer));
	}
	at->in_memory = true;
	at->offset = 0;
	at->type = bare_type(at->btf, at->type->type);
	return true;
}

static bool reach_struct(struct cursor *at)
{
	if (!dereference(at) || !at->in_memory)
		return false;
	return btf_is_fwd(at->type) ? become_struct(at, name_of(at->btf, at->type)) :
				      btf_is_composite(at->type);
}

/* Looks inside anonymous members too. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool enter_member(struct cursor *at, const char *name)
{
	for (u32 i = 0; btf_is_composite(at->type) && i < btf_vlen(at->type); i++) {
		const struct btf_member *member = btf_members(at->type) + i;
		const char *own_name = btf__name_by_offset(at->btf, member->name_off) ?: "";
		u32 bits = btf_member_bit_offset(at->type, i);
		struct cursor inside = *at;

		inside.type = bare_type(at->btf, member->type);
		inside.offset += bits / 8;
		if (*own_name ? strcmp(own_name, name) != 0 : !enter_member(&inside, name))
			continue;
		if (bits % 8 || btf_member_bitfield_size(at->type, i))
			return false;
		*at = inside;
		return true;
	}
	return false;
}

static bool enter_element(struct cursor *at, unsigned long index)
{
	const struct btf_array *array = btf_array(at->type);

	if (!btf_is_array(at->type) || index >= array->nelems)
		return false;
	at->offset += (long)index * btf__resolve_size(at->btf, array->type);
	at->type = bare_type(at->btf, array->type);
	return true;
}

static bool enter_container(struct cursor *at, const char *name, const char *member)
{
	const char *inner = name_of(at->btf, at->type);
	struct cursor probe;

	if (!become_struct(at, name))
		return false;
	probe = *at;
	probe.offset = 0;
	if (!enter_member(&probe, member) || strcmp(name_of(probe.btf, probe.type), inner) != 0)
		return false;
	at->offset -= probe.offset;
	return true;
}

/* @step is altered. */
static bool take_step(struct cursor *at, char *step)
{
	char *rest = step;

	if (*step == '(')
		return btf_is_ptr(at->type) && dereference(at) && btf_is_void(at->type) &&
		       become_struct(at, strsep(&rest, ")") + 1);
	if (!reach_struct(at))
		return false;
	if (*step == '>') {
		at->offset += at->type->size;
		return become_struct(at, step + 1);
	}
	if (strchr(step, '<')) {
		strsep(&rest, "<");
		return enter_container(at, step, rest);
	}
	strsep(&rest, "[");
	return enter_member(at, step) && (!rest || enter_element(at, strtoul(rest, NULL, 10)));
}

static bool is_character(const struct btf_type *type)
{
	return btf_is_int(type) && type->size == 1;
}

/* How tracefs is to read the value, or NULL if it is not of that kind. */
static char *fetch_type(struct cursor *at, enum probe_value value)
{
	const struct btf_type *type = at->type;

	if (value == PROBE_POINTER)
		return btf_is_ptr(type) ? xasprintf("x%zu", 8 * btf__pointer_size(at->btf)) : NULL;
	if (value == PROBE_STRING && btf_is_array(type))
		return is_character(bare_type(at->btf, btf_array(type)->type)) ? xstrdup("string") :
										 NULL;
	if (value == PROBE_STRING)
		return btf_is_ptr(type) && dereference(at) && is_character(at->type) ?
		       xstrdup("string") : NULL;
	if ((!btf_is_int(type) && !btf_is_enum(type)) || type->size > sizeof(u64) ||
	    (btf_is_int(type) && btf_int_bits(type) != 8 * type->size))
		return NULL;
	return xasprintf("%c%u", btf_is_int(type) && btf_int_encoding(type) & BTF_INT_SIGNED ?
			 's' : 'u', 8 * type->size);
}

static char *fetch_text(struct cursor at, const struct btf_type *prototype,
			const struct probe_field *field)
{
	char *path = xstrdup(field->path), *rest = path, *type = NULL, *text = NULL;
	unsigned long argument = strtoul(strsep(&rest, ".") + 1, NULL, 10);
	bool found = argument && argument <= btf_vlen(prototype);

	if (found) {
		snprintf(at.base, sizeof(at.base), "$arg%lu", argument);
		at.type = bare_type(at.btf, btf_params(prototype)[argument - 1].type);
	}
	while (found && rest)
		found = take_step(&at, strsep(&rest, "."));
	if (found)
		type = fetch_type(&at, field->value);
	if (type)
		text = at.in_memory ? xasprintf("%+ld(%s):%s", at.offset, at.base, type) :
				      xasprintf("%s:%s", at.base, type);
	free(type);
	free(path);
	return text;
}

char *probe_arguments(struct kernel_types *types, const struct probe_site *site,
		      const struct probe_field *fields, char **why)
{
	const char *driver = site->driver ?: site->module;
	const char *lack = kernel_types_lack(types, site->module) ?: kernel_types_lack(types, driver);
	struct cursor start = {
		.sources = { module_types(types, site->module)->btf, module_types(types, driver)->btf }
	};
	const struct btf_type *function;
	char *arguments = NULL;

	if (lack) {
		*why = xstrdup(lack);
		return NULL;
	}
	start.btf = start.sources[0];
	function = find_own(start.btf, site->function, BTF_KIND_FUNC);
	if (!function || !btf_is_func_proto(bare_type(start.btf, function->type))) {
		*why = xasprintf("%s has no function %s", site->module, site->function);
		return NULL;
	}
	for (const struct probe_field *field = fields;
	     field < fields + PROBE_FIELDS_MAX && field->name; field++) {
		char *fetch = fetch_text(start, bare_type(start.btf, function->type), field);

		if (!fetch) {
			*why = xasprintf("%s's %s is not where it is expected", site->function,
					 field->name);
			free(arguments);
			return NULL;
		}
		list_append(&arguments, " ", "%s=%s", field->name, fetch);
		free(fetch);
	}
	return arguments;
}

#else

struct kernel_types *kernel_types_new(const char *folder)
{
	return NULL;
}

void kernel_types_free(struct kernel_types *types)
{
}

const char *kernel_types_lack(struct kernel_types *types, const char *module)
{
	return "rdmatrace was built without libbpf";
}

bool kernel_has_function(struct kernel_types *types, const char *module, const char *function)
{
	return false;
}

char *kernel_completion_handlers(struct kernel_types *types, const char *module)
{
	return NULL;
}

char *probe_arguments(struct kernel_types *types, const struct probe_site *site,
		      const struct probe_field *fields, char **why)
{
	*why = xstrdup(kernel_types_lack(types, site->module));
	return NULL;
}

#endif

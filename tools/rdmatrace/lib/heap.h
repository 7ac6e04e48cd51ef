/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A binary heap in the caller's array, with its first element at [0].
 *
 * DEFINE_HEAP(name, type, before) makes the functions below for elements of
 * @type. before(const type *, const type *) says which of two comes first, and
 * is inlined: the merge of a trace's CPUs calls it for every event.
 *
 *   name_push(heap, count, element)	adds to a heap of @count, which has room
 *   name_pop(heap, count)		removes the first of @count, and returns it
 *   name_sift_down(heap, count, at)	restores the order after heap[at] got later
 *   name_build(heap, count)		orders an array
 *
 * The caller keeps the count.
 */
#ifndef RDMATRACE_LIB_HEAP_H
#define RDMATRACE_LIB_HEAP_H

#include <stddef.h>

#define DEFINE_HEAP(name, type, before)							\
static inline void name##_sift_down(typeof(type) *heap, size_t count, size_t at)	\
{											\
	for (size_t child; (child = 2 * at + 1) < count; at = child) {			\
		type parent;								\
											\
		if (child + 1 < count && before(&heap[child + 1], &heap[child]))	\
			child++;							\
		if (!before(&heap[child], &heap[at]))					\
			break;								\
		parent = heap[at];							\
		heap[at] = heap[child];							\
		heap[child] = parent;							\
	}										\
}											\
											\
static inline void name##_build(typeof(type) *heap, size_t count)			\
{											\
	for (size_t at = count / 2; at--;)						\
		name##_sift_down(heap, count, at);					\
}											\
											\
static inline void name##_push(typeof(type) *heap, size_t count, type element)		\
{											\
	for (; count && before(&element, &heap[(count - 1) / 2]); count = (count - 1) / 2) \
		heap[count] = heap[(count - 1) / 2];					\
	heap[count] = element;								\
}											\
											\
static inline type name##_pop(typeof(type) *heap, size_t count)				\
{											\
	type first = heap[0];								\
											\
	heap[0] = heap[count - 1];							\
	name##_sift_down(heap, count - 1, 0);						\
	return first;									\
}

#endif

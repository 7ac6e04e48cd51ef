// SPDX-License-Identifier: GPL-2.0
/* The table and the pending lists, against the order in which things were added. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "protocol/common/pending.h"

#define ITEMS	250000
#define KEYS	1000

struct item {
	struct entry entry;
	struct pending pending;
	unsigned int serial;
};

static void equal_keys_keep_their_order_as_the_table_grows(void **state)
{
	struct item *items = xzalloc(ITEMS * sizeof(*items)), *item;
	struct table table = {};
	unsigned int expected;

	for (unsigned int i = 0; i < ITEMS; i++) {
		items[i].serial = i;
		table_add(&table, &items[i].entry, 7, i % KEYS);
	}
	for (unsigned int key = 0; key < KEYS; key++) {
		expected = key;
		table_for_each_equal(item, &table, entry, 7, key) {
			assert_int_equal(item->serial, expected);
			expected += KEYS;
		}
		assert_int_equal(expected, ITEMS + key);
		assert_ptr_equal(table_find_newest(&table, 7, key), &items[ITEMS - KEYS + key]);
	}
	assert_null(table_find(&table, 8, 0));
	assert_null(table_find_newest(&table, 8, 0));

	expected = 0;
	table_for_each(item, &table, entry) {
		assert_int_equal(item->serial, expected++);
		table_remove(&table, &item->entry);
	}
	assert_int_equal(expected, ITEMS);
	assert_null(table.chains);
	free(items);
}

static void adding_again_moves_an_entry(void **state)
{
	struct entry first = {}, second = {};
	struct table table = {};

	table_remove(&table, &first);
	table_add(&table, &first, 0, 1);
	table_add(&table, &second, 0, 2);
	table_add(&table, &first, 0, 2);
	assert_int_equal(table_count(&table), 2);
	assert_null(table_find(&table, 0, 1));
	assert_ptr_equal(table_find(&table, 0, 2), &second);
	assert_ptr_equal(table_find_next(&second), &first);
	assert_ptr_equal(table_find_previous(&first), &second);
	assert_null(table_find_previous(&second));
}

static void entries_removed_together_can_be_added_again(void **state)
{
	struct table table = {};
	struct item *item;
	unsigned int count = 0;

	for (unsigned int key = 0; key < KEYS; key++)
		table_new(&table, sizeof(*item), KEYS, 0, key);
	for_each_owner(item, entry, table_remove_all(&table), table_newer) {
		assert_int_equal(item->entry.key[1], count);
		assert_int_equal(table_count(&table), count);
		assert_null(table_find(&table, 0, count));
		table_add(&table, &item->entry, 1, count++);
	}
	assert_int_equal(count, KEYS);
	for (unsigned int key = 0; key < KEYS; key++)
		assert_non_null(table_find(&table, 1, key));
	table_delete_all(&table);
}

static void a_full_table_refuses_or_evicts_its_oldest(void **state)
{
	struct table table = {};

	for (unsigned int i = 0; i < 10; i++)
		assert_non_null(table_new(&table, sizeof(struct item), 10, 0, i));
	assert_null(table_new(&table, sizeof(struct item), 10, 0, 10));
	assert_non_null(table_new_evicting(&table, sizeof(struct item), 10, 0, 10));
	assert_int_equal(table_count(&table), 10);
	assert_null(table_find(&table, 0, 0));
	assert_non_null(table_find(&table, 0, 1));
	table_delete_all(&table);
	assert_null(table_find(&table, 0, 1));
}

static void the_oldest_is_due_by_age_or_by_count(void **state)
{
	struct pending_list list = {}, other = {};
	struct item items[3] = {}, *item;
	unsigned int left = 3;

	for (unsigned int i = 0; i < 3; i++)
		pending_move(&items[i].pending, &list, 100 + i);
	pending_for_each_reverse(item, &list, pending)
		assert_ptr_equal(item, &items[--left]);
	assert_int_equal(left, 0);
	assert_null(pending_due(&list, 99, 3, struct item, pending));
	assert_ptr_equal(pending_due(&list, 99, 2, struct item, pending), &items[0]);
	pending_move(&items[0].pending, &other, 200);
	assert_null(pending_due(&list, 100, 2, struct item, pending));
	assert_ptr_equal(pending_due(&list, 101, 2, struct item, pending), &items[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_keys_keep_their_order_as_the_table_grows),
		cmocka_unit_test(adding_again_moves_an_entry),
		cmocka_unit_test(entries_removed_together_can_be_added_again),
		cmocka_unit_test(a_full_table_refuses_or_evicts_its_oldest),
		cmocka_unit_test(the_oldest_is_due_by_age_or_by_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Helpers over json-c. A document is written a member or a row at a time, so
 * that a long one is never in memory whole.
 */
#ifndef RDMATRACE_OUTPUT_JSON_BUILD_H
#define RDMATRACE_OUTPUT_JSON_BUILD_H

#include <json.h>
#include <stdio.h>

#include "lib/base.h"

#define JSON_SCHEMA	1

/* UNKNOWN and NULL give null. json_name() redacts, and json_word() does not. */
json_object *json_number(s64 value);
json_object *json_count(u64 value);
json_object *json_decimal(double value, const char *format);
json_object *json_name(const char *text);
json_object *json_word(const char *text);
json_object *json_flag(bool value);
json_object *json_new_object(void);
json_object *json_new_array(void);

/* These take over @value. @key must outlast @object, and be new to it. */
void json_set(json_object *object, const char *key, json_object *value);
void json_append(json_object *array, json_object *value);
void json_print(FILE *out, json_object *value);

struct json_document {
	FILE *out;
	unsigned int members;
	u64 rows;
};

void json_member(struct json_document *document, const char *key, json_object *value);
void json_begin_rows(struct json_document *document, const char *key);
void json_row(struct json_document *document, json_object *value);
void json_end_rows(struct json_document *document);
void json_end(struct json_document *document);

#endif

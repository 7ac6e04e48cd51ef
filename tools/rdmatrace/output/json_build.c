// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "output/json_build.h"
#include "output/safe.h"

static json_object *made(json_object *value)
{
	if (!value)
		die("out of memory");
	return value;
}

json_object *json_number(s64 value)
{
	return known(value) ? made(json_object_new_int64(value)) : NULL;
}

json_object *json_count(u64 value)
{
	return made(json_object_new_uint64(value));
}

json_object *json_decimal(double value, const char *format)
{
	json_object *number;

	if (!isfinite(value))
		return NULL;
	number = made(json_object_new_double(value));
	json_object_set_serializer(number, json_object_double_to_json_string, (void *)format, NULL);
	return number;
}

json_object *json_name(const char *text)
{
	return text ? made(json_object_new_string(safe_for_json(text, true).text)) : NULL;
}

json_object *json_word(const char *text)
{
	return text ? made(json_object_new_string(safe_for_json(text, false).text)) : NULL;
}

json_object *json_flag(bool value)
{
	return made(json_object_new_boolean(value));
}

json_object *json_new_object(void)
{
	return made(json_object_new_object());
}

json_object *json_new_array(void)
{
	return made(json_object_new_array());
}

void json_set(json_object *object, const char *key, json_object *value)
{
	if (json_object_object_add_ex(object, key, value,
				      JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT))
		die("out of memory");
}

void json_append(json_object *array, json_object *value)
{
	if (json_object_array_add(array, value))
		die("out of memory");
}

void json_print(FILE *out, json_object *value)
{
	const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);

	if (!text)
		die("out of memory");
	fputs(text, out);
	json_object_put(value);
}

static void begin_member(struct json_document *document, const char *key)
{
	fprintf(document->out, "%s\n  \"%s\": ", document->members++ ? "," : "{", key);
}

void json_member(struct json_document *document, const char *key, json_object *value)
{
	begin_member(document, key);
	json_print(document->out, value);
}

void json_begin_rows(struct json_document *document, const char *key)
{
	begin_member(document, key);
	fputc('[', document->out);
	document->rows = 0;
}

void json_row(struct json_document *document, json_object *value)
{
	fputs(document->rows++ ? ",\n    " : "\n    ", document->out);
	json_print(document->out, value);
}

void json_end_rows(struct json_document *document)
{
	fputs(document->rows ? "\n  ]" : "]", document->out);
}

void json_end(struct json_document *document)
{
	fputs("\n}\n", document->out);
}

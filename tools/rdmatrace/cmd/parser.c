// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/findings.h"
#include "cmd/commands.h"
#include "cmd/parser.h"
#include "lib/units.h"

#define SPECS_MAX	64
#define HELP_COLUMN	26
#define SIZE_MOST	(1LL << 50)
#define DURATION_MOST	(INT64_MAX / 4)
/* getopt_long() returns this plus the row, which no letter equals. */
#define LONG_OPTION	256

void bad_argument(const struct argument *argument, const char *wanted)
{
	usage_error(argument->command, "--%s takes %s, not '%s'", argument->spec->name, wanted,
		    argument->text);
}

static void check_least(const struct argument *argument, s64 number, struct quantity least)
{
	if (number < argument->spec->least)
		usage_error(argument->command, "--%s must be at least %s", argument->spec->name,
			    least.text);
}

void set_flag(const struct argument *argument, void *value)
{
	*(bool *)value = true;
}

void set_text(const struct argument *argument, void *value)
{
	if (!*argument->text)
		bad_argument(argument, "a name");
	*(const char **)value = argument->text;
}

void set_count(const struct argument *argument, void *value)
{
	s64 most = argument->spec->most;
	char *end;
	u64 number = strtoull(argument->text, &end, 10);

	if (!isdigit((u8)*argument->text) || *end || !number || number > (u64)(most ?: INT32_MAX))
		bad_argument(argument, most ? xasprintf("a number from 1 to %lld", most) :
					      "a number from 1 up");
	*(unsigned int *)value = number;
}

void set_duration(const struct argument *argument, void *value)
{
	s64 *ns = value;

	if (!parse_duration(argument->text, ns) || *ns > DURATION_MOST ||
	    (!*ns && argument->spec->least))
		bad_argument(argument, "a time such as 500ms, 30s or 5m");
	check_least(argument, *ns, format_duration(argument->spec->least));
}

void set_size(const struct argument *argument, void *value)
{
	static const char units[] = "KMGT";
	char *end;
	u64 number = strtoull(argument->text, &end, 10);
	const char *unit = *end ? strchr(units, toupper((u8)*end)) : NULL;
	int shift = unit ? 10 * (unit - units + 1) : 0;

	end += !!unit;
	if (!isdigit((u8)*argument->text) || number > (u64)SIZE_MOST >> shift ||
	    (*end && strcmp(end, "B") != 0 && strcmp(end, "iB") != 0))
		bad_argument(argument, "a size such as 512K, 64M or 1G");
	*(s64 *)value = (s64)(number << shift);
	check_least(argument, *(s64 *)value, format_bytes(argument->spec->least));
}

/* In the form that the kernel prints. A name could stand for several, or hang in an outage. */
void set_ip_address(const struct argument *argument, void *value)
{
	int family = strchr(argument->text, ':') ? AF_INET6 : AF_INET;
	char text[INET6_ADDRSTRLEN];
	struct in6_addr address;

	if (inet_pton(family, argument->text, &address) != 1)
		bad_argument(argument, "an IPv4 or IPv6 address without a port");
	*(const char **)value = intern_string(inet_ntop(family, &address, text, sizeof(text)));
}

void set_threshold(const struct argument *argument, void *value)
{
	const char *problem = thresholds_set(value, argument->text);

	if (problem)
		usage_error(argument->command, "%s", problem);
}

static void print_option(const struct option_spec *spec)
{
	int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("  ");

	width += printf("--%s %s", spec->name, spec->placeholder ?: "");
	for (const char *line = spec->help; *line; width = 0) {
		int length = (int)strcspn(line, "\n");

		printf("%*s%.*s\n", HELP_COLUMN - width, "", length, line);
		line += length + !!line[length];
	}
}

static void print_help(const char *command, const struct syntax *syntax)
{
	printf("Usage: rdmatrace %s [OPTION...]%s%s\n\n%s\n\nOptions:\n", command,
	       syntax->operands ? " " : "", syntax->operands ?: "", syntax->description);
	print_option(&(struct option_spec){ "help", NULL, "print this help", .letter = 'h' });
	print_option(&(struct option_spec){ "version", NULL, "print the version", .letter = 'V' });
	for (unsigned int row = 0; row < syntax->spec_count; row++) {
		if (syntax->omitted & BIT(row))
			continue;
		if (syntax->specs[row].name)
			print_option(&syntax->specs[row]);
		else
			printf("\n%s\n", syntax->specs[row].help);
	}
	if (syntax->notes)
		printf("\n%s\n", syntax->notes);
	printf("\nExample:\n  %s\n\nSee rdmatrace-%s(1).\n", syntax->example, command);
}

/* @letters and @longs start as zeroes. */
static void list_for_getopt(const struct syntax *syntax, char *letters, struct option *longs)
{
	letters = stpcpy(letters, syntax->runs_operands ? "+:hV" : ":hV");
	*longs++ = (struct option){ "help", no_argument, NULL, 'h' };
	*longs++ = (struct option){ "version", no_argument, NULL, 'V' };
	for (unsigned int row = 0; row < syntax->spec_count; row++) {
		const struct option_spec *spec = &syntax->specs[row];

		if (!spec->name || syntax->omitted & BIT(row))
			continue;
		*longs++ = (struct option){ spec->name,
					    spec->placeholder ? required_argument : no_argument,
					    NULL, LONG_OPTION + (int)row };
		if (spec->letter)
			*letters++ = spec->letter;
		if (spec->letter && spec->placeholder)
			*letters++ = ':';
	}
}

/* The row for what getopt_long() has returned. Exits if there is none. */
static unsigned int identify(const struct syntax *syntax, char **argv, int found)
{
	if (found >= LONG_OPTION)
		return found - LONG_OPTION;
	if (found == 'h' || found == 'V') {
		if (found == 'h')
			print_help(argv[0], syntax);
		else
			print_version();
		exit(EXIT_SUCCESS);
	}
	if (found == ':')
		usage_error(argv[0], "%s needs a value", argv[optind - 1]);
	for (unsigned int row = 0; row < syntax->spec_count; row++) {
		if (syntax->specs[row].letter == found)
			return row;
	}
	if (optopt >= LONG_OPTION)
		usage_error(argv[0], "--%s takes no value", syntax->specs[optopt - LONG_OPTION].name);
	if (optopt && optopt != 'h' && optopt != 'V')
		usage_error(argv[0], "unknown option '-%c'", optopt);
	usage_error(argv[0], "unknown option '%s'", argv[optind - 1]);
}

u64 parse_arguments(const struct syntax *syntax, void *values, int argc, char **argv)
{
	struct option longs[SPECS_MAX + 3] = {};
	char letters[2 * SPECS_MAX + 5] = {};
	u64 given = 0;
	int found;

	list_for_getopt(syntax, letters, longs);
	while ((found = getopt_long(argc, argv, letters, longs, NULL)) != -1) {
		unsigned int row = identify(syntax, argv, found);
		const struct option_spec *spec = &syntax->specs[row];

		spec->set(&(struct argument){ argv[0], spec, optarg },
			  (char *)values + spec->offset);
		given |= BIT(row);
	}
	return given;
}

// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/commands.h"
#include "cmd/live_options.h"
#include "lib/units.h"

#define BUFFER_LEAST	(16 << 10)
#define SIZE_MOST	(1LL << 50)
#define DURATION_MOST	(INT64_MAX / 4)

static __noreturn void bad_value(const struct live_parser *parser, const char *wanted)
{
	usage_error(parser->argv[0], "--%s takes %s, not '%s'", parser->name, wanted, optarg);
}

s64 live_duration(const struct live_parser *parser, s64 least_ns)
{
	s64 ns;

	if (!parse_duration(optarg, &ns) || ns < 0 || ns > DURATION_MOST)
		bad_value(parser, "a time such as 500ms, 30s or 5m");
	if (ns < least_ns)
		usage_error(parser->argv[0], "--%s must be at least %s", parser->name,
			    format_duration(least_ns).text);
	return ns;
}

s64 live_size(const struct live_parser *parser, s64 least)
{
	static const char units[] = "KMGT";
	char *end;
	u64 number = strtoull(optarg, &end, 10);
	const char *unit = *end ? strchr(units, toupper((u8)*end)) : NULL;
	int shift = unit ? 10 * (unit - units + 1) : 0;

	end += !!unit;
	if (!isdigit((u8)*optarg) || number > (u64)SIZE_MOST >> shift ||
	    (*end && strcmp(end, "B") != 0 && strcmp(end, "iB") != 0))
		bad_value(parser, "a size such as 512K, 64M or 1G");
	if ((s64)(number << shift) < least)
		usage_error(parser->argv[0], "--%s must be at least %s", parser->name,
			    format_bytes(least).text);
	return number << shift;
}

unsigned int live_count(const struct live_parser *parser)
{
	char *end;
	u64 number = strtoull(optarg, &end, 10);

	if (!isdigit((u8)*optarg) || *end || !number || number > INT_MAX)
		bad_value(parser, "a number from 1 up");
	return number;
}

/* In the form that the kernel prints. A name could stand for several, or hang in an outage. */
static const char *numeric_peer(const struct live_parser *parser)
{
	int family = strchr(optarg, ':') ? AF_INET6 : AF_INET;
	char text[INET6_ADDRSTRLEN];
	struct in6_addr address;

	if (inet_pton(family, optarg, &address) != 1)
		bad_value(parser, "an IPv4 or IPv6 address without a port");
	return intern_string(inet_ntop(family, &address, text, sizeof(text)));
}

static const char *option_name(const struct option *options, int value)
{
	while (options->name && options->val != value)
		options++;
	return options->name;
}

int live_next_option(struct live_parser *parser)
{
	const char *command = parser->argv[0];

	for (;;) {
		int option = getopt_long(parser->argc, parser->argv, parser->letters,
					 parser->options, NULL);

		parser->name = option_name(parser->options, option);
		switch (option) {
		case LIVE_PEER:
			parser->tracer->peer = numeric_peer(parser);
			break;
		case LIVE_BUFFER_SIZE:
			parser->tracer->buffer_bytes = live_size(parser, BUFFER_LEAST);
			break;
		case 'h':
			fputs(parser->help, stdout);
			exit(EXIT_SUCCESS);
		case 'V':
			print_version();
			exit(EXIT_SUCCESS);
		case ':':
			usage_error(command, "%s needs a value", parser->argv[optind - 1]);
		case '?':
			if (optopt && !option_name(parser->options, optopt))
				usage_error(command, "unknown option '-%c'", optopt);
			usage_error(command, "unknown option '%s'", parser->argv[optind - 1]);
		default:
			return option;
		}
	}
}

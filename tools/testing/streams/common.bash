# SPDX-License-Identifier: GPL-2.0
# What the tests of the NFS joins and of the findings share.
# shellcheck disable=SC2154

load ../output/common

# A jq filter that names the findings of warning or above, as traces/answers does.
FAULTS='[.findings[] | select(.severity != "info") |
	 .kind + if .kind == "connection_lost" then ":" + .cause else "" end] |
	unique | if . == [] then "-" else join(",") end'

# faults EXPECTED [ARGUMENT...]
faults() {
	rdmatrace report --json "${@:2}" | holds "($FAULTS) == \"$1\""
}

as_text() {
	trace-cmd report -t -i "$TRACES/$1"
}

made_up() {
	"$ROOT/tools/testing/streams/make-stream" "$1"
}

# finding KIND FILTER FILE: the filter is true of the first finding of that kind.
finding() {
	rdmatrace report --json "$3" |
		holds "first(.findings[] | select(.kind == \"$1\")) | $2"
}

# scale FACTOR: multiplies every time in a text trace, the kernel's own figures too.
scale() {
	perl -pe 's/ (\d+\.\d+): /sprintf(" %.9f: ", $1 * '"$1"')/e;
		  s/\b(backlog|rtt|execute|execute-us)=(\d+)/"$1=" . int($2 * '"$1"')/ge'
}

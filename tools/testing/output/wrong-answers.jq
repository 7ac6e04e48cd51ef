# SPDX-License-Identifier: GPL-2.0
# For cli/cases.bats: a line for each of the checks in $ARGS that does not hold.

[$diagnosis[0].findings[]? | select(.severity != "info")] as $loud |

def is_any($list): [.kind, "\(.kind):\(.cause)"] | any(IN($list | splits("[|,]")));

def figure($name):
	$report[0] |
	if $name == "events" then .events
	elif $name == "connections" then .connections | length
	elif $name == ($name | ascii_upcase) then
		[.operations[] | select(.op == $name).completed] | add // 0
	else .requests[$name] end;

def holds($name; $value):
	if $name == "clean" then $status == 0 and $loud == []
	elif $name == "exit" then $status | tostring | IN($value | split("|")[])
	elif $diagnosis == [] then false
	elif $name == "first" then $loud[:1] | any(is_any($value))
	elif $name == "has" then $loud | any(is_any($value))
	elif $name == "not" then $loud | any(is_any($value)) | not
	elif $name == "most" then ($loud | length) <= ($value | tonumber)
	elif $name == "says" then $loud | tojson | test($value)
	elif $name == "nosays" then $loud | tojson | test($value) | not
	elif $name == "p99_over" then figure("latency_ns").p99 > ($value | tonumber)
	else figure($name) == ($value | tonumber) end;

$ARGS.positional[] | . as $check | capture("(?<name>[^=]*)=?(?<value>.*)") |
select(holds(.name; .value) | not) |
"\($files): not \($check); exit \($status), \($loud | map(.kind) | unique)"

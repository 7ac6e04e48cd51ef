# SPDX-License-Identifier: GPL-2.0
# Turn LTTng's CTF metadata into the lines of events.list.

/^event \{/ { line = ""; in_event = 1 }
in_event && $1 == "name" { line = $3; gsub(/[";]/, "", line) }
in_event && /^\};/ { print line; in_event = 0 }
!in_event { next }

function field(type) {
	name = $NF
	gsub(/^_|;$/, "", name)
	line = line " " name ":" type
}

function size() {
	match($0, /size = [0-9]+/)
	return substr($0, RSTART + 7, RLENGTH - 7)
}

# The newest LTTng gives them in no order.
function by_value(  text, least, value) {
	for (;;) {
		least = ""
		for (value in labels)
			if (least == "" || value + 0 < least + 0)
				least = value
		if (least == "")
			return substr(text, 2)
		text = text "," labels[least]
		delete labels[least]
	}
}

$1 == "string" { field("string") }
$1 == "integer" { field((/base = 16/ ? "x" : /signed = (1|true)/ ? "s" : "u") size()) }
$1 == "enum" { bits = size(); split("", labels) }
bits && $2 == "=" { label = $1 $2 $3; gsub(/^"_|[",]/, "", label); labels[$3 + 0] = label }
bits && $1 == "}" { field("enum" bits "(" by_value() ")"); bits = 0 }

#!/usr/bin/env bash
# usage: man-page.sh TOOL OUTPUT
# Writes a tool's manual page from its --help, and from that of each of its commands.
set -euo pipefail
tool=$1
name=$(basename "$tool")

# With an argument the text is that of a command, and becomes one section.
to_roff() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" | awk -v name="$name" -v command="${1-}" '
        function heading(text) { print (command ? ".SS " text : ".SH " toupper(text)) }
        function put(text) { print "\\&" text }
        NR == 1 { usage = substr($0, length("usage: ") + 1); next }
        NR == 3 && command { print ".SH " toupper(name " " command) "\n.B " usage "\n.PP" }
        NR == 3 && !command {
            print ".SH NAME\n" name " \\- " tolower(substr($0, 1, 1)) substr($0, 2, length($0) - 2)
            print ".SH SYNOPSIS\n.B " usage "\n.SH DESCRIPTION"
        }
        /^$/ { after_gap = NR > 3; next }
        /^[A-Z][a-z]+:$/ { section = substr($0, 1, length($0) - 1); heading(section); next }
        !section { if (after_gap) print ".PP"; after_gap = 0; put($0); next }
        section == "Examples" { print ".EX"; put(substr($0, 3)); print ".EE"; next }
        /^  [^ ]/ { split(substr($0, 3), columns, /  +/); print ".TP\n.B " columns[1]; $0 = columns[2] }
        { sub(/^ +/, ""); if ($0 != "") put($0) }'
}

{
    echo ".TH ${name^^} 1 \"\" \"Ocelot $("$(dirname "$tool")/OcelotConfig" --version)\""
    "$tool" --help | to_roff
    for command in $("$tool" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p'); do
        "$tool" "$command" --help | to_roff "$command"
    done
    printf '%s\n' ".SH SEE ALSO" "The manual, in share/doc/ocelot under the prefix where Ocelot is installed."
} >"$2"
